from ..dialogs import maps, times
from ..dialogs import parameters as p
from ..run import Run
from ..tool import Tool


class TimeSlicesTool(Tool):
    """Writes maps of a surface at any times of day, or at real hours, all on one colour scale.

    Give a step, or list the times. The raster has a band for each time and plays in the Temporal
    Controller; the folder has a GeoTIFF for each. Each map shows an instant, not an hour's mean.

    With a start and an end, a dated surface gives the real hours between them, such as an episode.
    Each of those maps is an hour's mean, and an hour that no station measured has none.

    For a paper or a talk, the panel sets small maps side by side, and the animation plays them.
    Both have the time, a legend, a scale bar and the outline of the mapped area.
    """

    title = "Time slices"
    section = "maps"
    keywords = "time of day, hourly maps, episode, quarter-hour, export, animation, gif, figure"

    def definitions(self) -> list[p.Definition]:
        return [
            p.raster("INPUT", "Surface", "From a time-of-day model, such as Blend or FLUR."),
            p.number(
                "STEP",
                "Step (minutes)",
                "From midnight, 15 gives 96 maps. Real hours go from START, by at least one hour.",
                15,
                whole=True,
            ),
            p.text("TIMES", "Times", "Such as 08:30,17:00. They replace the step."),
            times.clock_time("START", "First real hour", "Left empty, the usual day is mapped."),
            times.clock_time("END", "End", "Not included. Left empty, one real hour is mapped."),
            maps.colour_range(),
            p.raster_output(
                "OUTPUT",
                "Time slices",
                "A band for each time, named HH:MM or by its date and time.",
                optional=True,
            ),
            p.folder_output(
                "FOLDER",
                "Folder of maps",
                "A GeoTIFF for each time, named HHMM.tif or YYYY-MM-DD_HHMM.tif.",
                by_default=False,
            ),
            maps.figure(
                "PANEL",
                "Panel of small maps",
                "A map for each time. More than 48 times are thinned evenly to 24.",
            ),
            p.file_output(
                "ANIMATION",
                "Animation",
                "A looping GIF with a frame for each time.",
                "GIF files (*.gif)",
                by_default=False,
            ),
        ]

    def execute(self, run: Run) -> None:
        from ...algorithms.workflows.slices import time_slices
        from ..outputs import styles

        paths = run.outputs.paths("OUTPUT", "FOLDER", "PANEL", "ANIMATION")
        time_slices(**run.given, **paths)
        if "folder" in paths:
            styles.save_beside(list(paths["folder"].glob("*.tif")))
