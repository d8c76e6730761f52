"""Figures and HTML. It loads matplotlib, so a workflow imports it only to write a report."""
