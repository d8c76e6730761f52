"""Parameter definitions. Those that tools share are grouped by job.

They import nothing heavy, so that QGIS starts fast.
"""
