"""One tool a file. A tool imports the science inside execute, so that QGIS starts fast."""
