"""How a result was made. Every model, surface and report carries this."""

from __future__ import annotations

import configparser
import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

MADE_KEY = "AIRSHED_MADE"  # the item of a map's metadata that holds it


@cache
def airshed_version() -> str:
    metadata = configparser.ConfigParser(interpolation=None)
    metadata.read(Path(__file__).parents[1] / "metadata.txt", encoding="utf-8")
    return metadata["general"]["version"]


@dataclass(frozen=True)
class Provenance:
    method: str = ""  # as a title has it
    tool: str = ""
    settings: Mapping[str, Any] = field(default_factory=dict)  # JSON values, and no path
    held_out: Mapping[str, float] = field(default_factory=dict)  # scores
    version: str = field(default_factory=airshed_version)

    def to_state(self) -> dict[str, Any]:
        return {
            "airshed": self.version,
            "tool": self.tool,
            "method": self.method,
            "settings": dict(self.settings),
            "held_out": {k: v for k, v in self.held_out.items() if not math.isnan(v)},
        }

    @classmethod
    def from_state(cls, state: Mapping[str, Any]) -> Provenance:
        return cls(
            str(state["method"]),
            str(state["tool"]),
            dict(state["settings"]),
            dict(state["held_out"]),
            str(state["airshed"]),
        )
