from pathlib import Path

from qgis.core import QgsProcessingOutputFile

from ..dialogs import parameters as p
from ..run import Results, Run
from ..tool import Tool


class SampleCityTool(Tool):
    """Writes a simulated city to try every tool on, with a project that opens it.

    It has 40 stations with a year of hourly NO2, weather, roads, points of interest, parks,
    population, districts, elevation, addresses, diaries and a birth cohort. Nothing in it is
    real, and its true NO2 is included, so that any map can be checked against it. Open city.qgz in
    the folder.
    """

    title = "Sample city"
    section = "monitoring"
    keywords = "demo, example, tutorial, simulated, test data"

    def definitions(self) -> list[p.Definition]:
        return [
            *p.advanced(p.number("SEED", "Random seed", "Each gives another city.", 1, whole=True)),
            p.folder_output("OUTPUT", "Folder", "Only an earlier sample city in it is replaced."),
            QgsProcessingOutputFile("PROJECT", "Project"),
        ]

    def execute(self, run: Run) -> Results:
        from ...algorithms.simulation import write
        from ...algorithms.workflows.sample_city import sample_city
        from ..outputs.sample_project import write_project

        stage = run.outputs.path("OUTPUT")
        folder = Path(run.outputs.results["OUTPUT"])
        write.refuse_to_replace_real_data(folder)
        sample_city(stage, **run.given)
        write_project(stage)
        run.progress.info(f"Open the simulated city with {folder / write.PROJECT}")
        return {"PROJECT": str(folder / write.PROJECT)}
