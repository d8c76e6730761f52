"""Runs the core tools on the sample city in a QGIS where scikit-learn cannot be imported.

It takes the city's folder and an hour, and prints each tool that wrote its output.
"""

import sys
from pathlib import Path

from headless import start_qgis


def run_core_tools(folder, time):
    import processing

    def run(tool, output="tif", **parameters):
        outputs = {"OUTPUT": f"{folder}/{tool}.{output}", "REPORT": f"{folder}/{tool}.html"}
        written = processing.run(f"airshed:{tool}", {**parameters, **outputs})["OUTPUT"]
        if output == "tif" and Path(written).stat().st_size:
            print(tool, flush=True)
        return written

    layer, dem = f"{folder}/city.gpkg|layername=", f"{folder}/dem.tif"
    series = {"MEASUREMENTS": f"{folder}/measurements.csv", "STATIONS": f"{layer}stations"}
    stations = {"STATIONS": run("diurnalcurves", "gpkg", **series), "VALUE_FIELD": "mean"}
    grid = {"MASK": f"{layer}boundary", "CELL_SIZE": 500}
    roads = run("kerneldensity", INPUT=f"{layer}roads", **stations, **grid)
    hills = run("focalelevation", INPUT=dem, **stations, **grid)
    components = run("pcastack", INPUTS=[roads, hills], COORDINATES=True)
    run("marsfit", PREDICTORS=[components], **stations)
    run("timeslices", INPUT=run("flurfit", PREDICTORS=[roads], **stations), STEP=360)
    run("pcamars", SOURCES=[f"{layer}roads"], DEM=dem, TIME=time, **series, **grid)


if __name__ == "__main__":
    sys.modules["sklearn"] = None  # importing it now fails, as where it is not installed
    app, _ = start_qgis()
    run_core_tools(*sys.argv[1:])
    app.exitQgis()
