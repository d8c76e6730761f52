"""A fit as a paper's methods section would describe it, from this run's data and scores."""

from __future__ import annotations

from collections.abc import Sequence

from ..grid.crs import reference
from ..maps.model_map import MapSummary
from ..provenance import Provenance
from ..quantity import rounded
from ..validation import folds
from ..validation.fit import Fit
from ..validation.held_out import HeldOut
from ..validation.held_out_hours import DAYS, HOURS, WHOLE
from .page import Page, joined

_BLEND = (
    "Bayesian averaging over Gaussian-process land-use regressions on a square-root scale, "
    "weighted by their marginal likelihood (Blend)"
)
_METHODS = {
    "blend": _BLEND,
    "blend_means": _BLEND,
    "blend_periods": _BLEND,
    "flur": (
        "functional land-use regression (FLUR), in which the scores of the smoothed curves' "
        "principal components are regressed on predictors"
    ),
    "lur": "linear land-use regression",
    "mars": "multivariate adaptive regression splines (MARS)",
    "pcamars": "multivariate adaptive regression splines on principal components (PCAMARS)",
    "spacetime": (
        "a space-time model with fixed effects, a spatial field and a shared autoregressive "
        "course over the day, fitted by maximum likelihood"
    ),
    "idw": "inverse-distance weighting",
    "spline": "a thin-plate spline",
    "kriging": "ordinary kriging",
    "cokriging": "kriging with a covariate",
}
_WINDOWS = {HOURS: "hourly values", DAYS: "daily means", WHOLE: "whole-period means"}
_STATED_ELSEWHERE = ("RADII", "OPERATIONS", "FOLDS", "SEED", "CLAMP")
_MOST_NAMED = 12


def methods_section(page: Page, fit: Fit, made: Provenance, summary: MapSummary | None) -> None:
    sentences = [*_model(fit, made), *_predictors(fit), *_hours(fit)]
    sentences += [*_map(summary), *_validation(fit, made)]
    page.heading("For a methods section")
    page.paragraph(" ".join(sentences))


def _model(fit: Fit, made: Provenance) -> list[str]:
    stations, kind = fit.stations, getattr(fit.model, "interpolator", fit.model).kind
    period = f" ({stations.span.label})" if stations.span.label else ""
    settings = [
        f"{name.lower().replace('_', ' ')} {value}"
        for name, value in made.settings.items()
        if name not in _STATED_ELSEWHERE and value != ""
    ]
    found = [
        f"We modelled {_modelled(fit)} of {stations.quantity.pollutant or 'concentration'} at "
        f"{len(stations):,} sites{period} in Airshed {made.version}, by "
        f"{_METHODS.get(kind, made.method)}."
    ]
    if fit.model.kind == "score_interpolation":
        found.append("Each principal component of the curves was interpolated by itself.")
    if settings:
        found.append(f"The settings were: {', '.join(settings)}.")
    if fit.sampled:
        rows, monitors = fit.sampled.observations, int(fit.sampled.observations.has_monitor.sum())
        count = rows.where(~rows["is_monitor"])["count"].sum()
        found.append(
            f"The means came from {count:,} samples, adjusted for the periods that they covered"
            + (f", and from continuous monitors at {monitors:,} of the sites." if monitors else ".")
        )
    return found


def _hours(fit: Fit) -> list[str]:
    if fit.dated is None:
        return []
    return [
        "The monitors' departures from their usual day were then kriged for each of "
        f"{fit.dated.hours_.timeline.measured.sum():,} measured hours."
    ]


def _modelled(fit: Fit) -> str:
    if fit.sampled:
        return "period means"
    return "hour-of-day means" if fit.stations.observed.ndim > 1 else "values"


def _predictors(fit: Fit) -> list[str]:
    offered, used = fit.sites.recipes, fit.model.used_
    if not offered:
        return ["Location was the only predictor."]
    sources = _named([recipe.source for recipe in offered])
    text = f"Candidate predictors ({len(offered):,}) came from {sources}"
    if radii := sorted({recipe.radius for recipe in offered if recipe.radius}):
        text += f", at radii of {radii[0]:,g}" + f" to {radii[-1]:,g}" * (len(radii) > 1) + " m"
    if not used:
        return [f"{text}, and none was kept."]
    names = f" ({_named([recipe.name for recipe in used])})" if len(used) <= _MOST_NAMED / 2 else ""
    held = ", held to the range seen at the sites" if fit.model.clamp else ""
    found = [f"{text}. The final model used {len(used):,}{names}{held}."]
    traffic = [recipe.source for recipe in used if recipe.is_emission]
    if traffic and fit.model.kind.startswith("blend"):
        found.append(
            f"Traffic ({_named(traffic)}) entered as a road increment, dispersed by power-law "
            "kernels and constrained in sign."
        )
    return found


def _map(summary: MapSummary | None) -> list[str]:
    if summary is None:
        return []
    return [
        f"Predictions were made on a {summary.grid.cell_x:g} m grid "
        f"({reference(summary.grid.crs).GetName()}), of which {summary.extrapolated:.1%} was "
        "flagged as unlike any site."
    ]


def _validation(fit: Fit, made: Provenance) -> list[str]:
    if fit.held_out is None:
        return ["The model was not validated at held-out sites."]
    results = {_modelled(fit): fit.held_out}
    if fit.held_out_hours is not None:
        by_length = fit.held_out_hours.by_length
        timed = {name: by_length[key] for key, name in _WINDOWS.items() if key in by_length}
        at_monitors = {f"{name} at the monitors": each for name, each in timed.items()}
        results = {**results, **at_monitors} if fit.sampled else timed
    how = folds.describe(fit.folds, fit.sites.xy)
    if not how.startswith("each"):
        is_spatial = made.settings.get("FOLDS") == "spatial"
        how += " in spatial blocks" if is_spatial else f" (random seed {made.settings.get('SEED')})"
    return [
        f"Accuracy was assessed by cross-validation, with {how} and the model fitted anew in each "
        "fold.",
        *(_scores(fit, name, result) for name, result in results.items()),
    ]


def _scores(fit: Fit, of: str, result: HeldOut) -> str:
    scores, amount = result.scores, fit.stations.quantity.amount
    text = (
        f"For held-out {of}, the RMSE was {amount(scores.rmse)} (against "
        f"{rounded(result.baseline_scores.rmse)} for the mean of the other "
        f"sites), the bias {rounded(scores.bias, scores.rmse)} and R² {rounded(scores.r2, 1)}"
    )
    if result.inside is not None:
        text += f", and the 90% intervals held {result.coverage:.0%}"
    return f"{text}."


def _named(names: Sequence[str]) -> str:
    names = list(dict.fromkeys(names))
    if len(names) > _MOST_NAMED:
        names[_MOST_NAMED - 2 :] = [f"{len(names) - _MOST_NAMED + 2} more"]
    return "; ".join(names) if any("," in name for name in names) else joined(names)
