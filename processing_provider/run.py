"""One run of a tool: what it was given, its progress and its outputs.

Every tool imports this as QGIS starts, so it imports nothing heavy.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from ..algorithms.progress import Progress
    from ..algorithms.workflows.comparing import ComparedMethods
    from ..algorithms.workflows.fitting import FittedModel
    from ..algorithms.workflows.predictor_maps import PredictorMap
    from .inputs.arguments import Arguments
    from .outputs.destinations import Outputs

Results = dict[str, Any]  # those that are not files or layers


@dataclass(frozen=True)
class Run:
    tool: str
    settings: dict[str, Any]  # all but layers and paths
    given: Arguments
    outputs: Outputs
    progress: Progress

    def write_report(self, result: Any) -> None:
        if path := self.outputs.optional_path("REPORT"):
            self._as_run(result).write_report(path)

    def save_model(self, model: Any) -> None:
        if path := self.outputs.optional_path("MODEL"):
            self._as_run(model).save(path)

    def write_fit(self, model: FittedModel) -> Results:
        model = self._as_run(model)
        if self.outputs.wanted("OUTPUT") or self.outputs.wanted("UNCERTAINTY"):
            if model.can_map:
                model.write_map(*map(self.outputs.optional_path, ("OUTPUT", "UNCERTAINTY")))
            else:
                self.progress.warn("No map was made, because a predictor exists only as a column.")
        self.save_model(model)
        self.write_report(model)
        return {"RMSE": model.scores.rmse if model.scores else None}

    def write_comparison(self, study: ComparedMethods) -> Results:
        self.write_report(study)
        if self.outputs.wanted("PREDICTIONS"):
            self.outputs.write_layer("PREDICTIONS", study.predictions)
        self.outputs.write_layer("OUTPUT", study.scores)
        self.outputs.write_layer("STATION_ERRORS", study.station_errors)
        return {"WINNER": study.winner.method, "RMSE": study.winner.scores.rmse}

    def write_radius_search(self, found: PredictorMap) -> Results:
        self.write_report(found)
        self.outputs.write_layer("PROFILE", found.profile)
        search = found.search
        return {
            "CHOSEN_RADIUS": found.recipe.radius,
            "MORAN_I": search.statistics["moran"][search.best] if search else None,
            "P_VALUE": search.p_value if search else None,
        }

    def _as_run(self, result: Any) -> Any:
        """A result that says how it was made, with this tool's name and settings."""
        if (made := getattr(result, "made", None)) is None:
            return result
        return replace(result, made=replace(made, tool=self.tool, settings=self.settings))
