from ..dialogs import fits, maps, pcamars
from ..dialogs import parameters as p
from ..run import Results, Run
from ..tool import Tool


class PcaStackTool(Tool):
    """Reduces many rasters to a few uncorrelated principal components.

    The rasters may have any cells, extents and CRSs. They are aligned to the finest one where they
    all overlap, unless you give a grid. The components are fitted on the cells of the study area
    where every layer has a value, and constant layers are left out.

    The stack is read in pieces, so it need not fit in memory. Give the output to “MARS” as a
    ready predictor raster. The report has the scree plot and the loadings.
    """

    title = "PCA stack"
    section = "predictors"
    keywords = "pca, principal components, dimension reduction, pcamars, loadings, scree"

    def definitions(self) -> list[p.Definition]:
        return [
            p.layers("INPUTS", "Rasters", "Each band is a layer.", "raster"),
            pcamars.components(),
            p.flag(
                "COORDINATES",
                "Add the coordinates as two layers",
                "As in the PCAMARS paper, so that components can carry a trend across the city.",
            ),
            *maps.grid("that of the finest raster"),
            *p.advanced(pcamars.scaling()),
            p.raster_output("OUTPUT", "Components", "A band for each, from the largest down."),
            fits.model_output(
                "The scaling and the loadings, which “Predict” applies to other rasters or points."
            ),
            p.report_output("The scree plot, the loadings and a map of each component."),
            p.number_result("KEPT", "Number of components"),
            p.number_result("EXPLAINED", "Their share of the variance"),
        ]

    def execute(self, run: Run) -> Results:
        from ...algorithms.workflows.pca import pca_stack

        pca = pca_stack(**run.given, **run.outputs.paths("OUTPUT"))
        run.save_model(pca)
        run.write_report(pca)
        return {"KEPT": len(pca.components.names), "EXPLAINED": pca.explained}
