"""Stored models and surfaces of earlier versions, rewritten as those of the next version."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

from .. import limits
from ..inputs.fingerprint import Fingerprint
from ..inputs.source import Source, sources_to_state
from ..measurements.span import Span
from .pca import PCA_TITLE

_FIRST_RELEASE = "0.1.0"  # the only one that wrote version 1


def model_from_1(content: dict[str, Any]) -> dict[str, Any]:
    made = content["made"]
    content = {**content, "made": _made(made)}
    if content["kind"] == "pca":
        own = {key: content.pop(key) for key in ("origin", "coordinates")}
        state = {**own, "cells": made["cells"], "components": content["state"]}
        names = content["layers"][: -2 if own["coordinates"] else None]
        bands = [Source(Fingerprint(name, "raster"), name, ready=True, band=1) for name in names]
        return {**content, **sources_to_state(bands), "state": state}
    sources = sources_to_state(_sources(content["sources"]))
    return {"signed": False, **content, **sources, "stations": _stations(content["stations"])}


def with_every_key(content: dict[str, Any]) -> dict[str, Any]:
    """The first PCA files hold only their sources and state."""
    if content["kind"] != "pca" or "predictors" in content:
        return content
    names = [source["name"] for source in content["sources"]]
    means = content["state"]["components"]["mean"][: len(names)]
    stations = {"pollutant": PCA_TITLE, "unit": "", "ids": [], "xy": [], "observed": []}
    return {
        **content,
        "predictors": [
            {"source": n, "operation": "band", "radius": None, "sign": 0} for n in names
        ],
        "low": means,
        "high": means,
        "clamp": False,
        "signed": True,
        "stations": _stations(stations),
    }


def surface_from_1(content: dict[str, Any]) -> dict[str, Any]:
    return {**content, "made": _made(content), "stations": _stations(content["stations"])}


def _made(known: dict[str, Any]) -> dict[str, Any]:
    return {
        "airshed": _FIRST_RELEASE,
        "tool": known.get("tool", ""),
        "method": known.get("method", ""),
        "settings": known.get("settings", {}),
        "held_out": known.get("held_out") or {},
    }


def _sources(specs: list[dict[str, Any]]) -> list[Source]:
    """Version 1 kept only the inputs in use, by position. Nameless ones hold the others' places."""
    sources = []
    for parameter in ("PREDICTORS", "PREDICTOR_FIELDS", "SOURCES"):
        own = [spec for spec in specs if spec["parameter"] == parameter]
        count = max((spec["position"] + 1 for spec in own), default=0)
        limits.CANDIDATES.check(count, "The model is damaged.")
        for position in range(count):
            here = [spec for spec in own if spec["position"] == position]
            if parameter == "PREDICTOR_FIELDS":
                named = [Source(None, s["label"], column=s["field"]) for s in here]
                sources += named or [Source(column=f"(column {position + 1})")]
                continue
            layer = Fingerprint(*((here[0]["layer_name"], here[0]["kind"]) if here else ("", "")))
            blank = Source(layer, ready=parameter == "PREDICTORS")
            sources += [_described(blank, spec) for spec in here] or [blank]
    return sources


def _described(blank: Source, spec: dict[str, Any]) -> Source:
    return replace(
        blank,
        name=spec["label"],
        weight=spec["field"],
        classes=spec["class_field"],
        class_value=spec["class_value"],
        sign={1: "+", -1: "-", 0: ""}[spec["sign"]],
        band=spec["band"] + 1 if spec["kind"] == "raster" else 0,
    )


def _stations(stations: dict[str, Any]) -> dict[str, Any]:
    return {**stations, **Span().to_state()}
