from ..dialogs import fits, maps, pcamars, sources, stations, times
from ..dialogs import parameters as p
from ..run import Results, Run
from ..tool import Tool


class PcamarsTool(Tool):
    """Maps one real hour by the PCAMARS paper's method: variables, principal components and MARS.

    The variables are each layer's density and the mean elevation, at radii chosen by bivariate
    Moran's I; the elevation; that hour's weather, interpolated by IDW; and the coordinates. Give
    whichever layers you have. MARS is fitted to their first three components in the stations'
    cells.

    One hour of a few dozen stations is little to learn from, and the plain mean can do better. The
    report opens with both errors at held-out stations, with the radii chosen again in every fold.
    “Hourly maps” is usually more accurate.

    To use the saved model in “Predict”, give the same raw layers and the DEM.
    """

    title = "PCAMARS: map one hour"
    section = "methods"
    keywords = "pcamars, pca, mars, hourly, weather, moran, interpolation"

    def definitions(self) -> list[p.Definition]:
        return [
            *stations.series(),
            times.clock_time("TIME", "Hour to map", "Its start.", required=True),
            sources.raw_layers(
                "Roads, points of interest, parks, population and the like. A vector layer gives "
                "its density, and a raster its value and its focal mean."
            ),
            sources.options(),
            sources.osm(),
            p.raster("DEM", "Elevation", "Gives the elevation and its focal mean.", optional=True),
            *stations.weather(),
            *maps.grid("500, as in the paper"),
            *p.advanced(
                sources.ready_rasters("Each band joins the variables as it is."),
                sources.radii(),
                sources.criterion(),
                pcamars.scaling(),
                pcamars.components(),
                pcamars.degree(),
                *pcamars.mars_details(),
                fits.clamp(),
            ),
            *fits.outputs(),
            p.folder_output(
                "FOLDER",
                "Intermediate layers",
                "A GeoTIFF for each variable, and one of the components.",
                by_default=False,
            ),
            p.number_result("MEAN_RMSE", "Held-out RMSE of the other stations' mean"),
        ]

    def execute(self, run: Run) -> Results:
        from ...algorithms.models.mars.model import Mars
        from ...algorithms.workflows.pcamars import fit_pcamars
        from ..outputs import styles

        mars = Mars(
            **run.given.take("degree", "max_terms", "penalty", "clamp"), progress=run.progress
        )
        model = fit_pcamars(mars=mars, **run.given)
        if folder := run.outputs.optional_path("FOLDER"):
            model.write_layers(folder)
            for written in folder.glob("*.tif"):
                styles.save_beside([written])
        held_out = model.validation.held_out
        mean_rmse = held_out.baseline_scores.rmse if held_out else None
        return {**run.write_fit(model), "MEAN_RMSE": mean_rmse}
