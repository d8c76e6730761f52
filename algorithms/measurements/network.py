"""A Record with the places of its stations."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from ..errors import AirshedError
from ..grid.crs import LON_LAT, transform
from ..progress import Progress, listed
from .record import Record

NO_PLACES = (
    "The stations have no coordinates, so the result is a table without geometry. To map it, give "
    "STATIONS: points with the same ids in STATION_FIELD."
)

_SAME_PLACE_DEGREES = 0.001  # about 100 m
_FAR_DEGREES = 0.02
_STRAY_SHARE = 0.1  # of a station's rows, which may carry a mistyped position


@dataclass(frozen=True)
class StationPlaces:
    """Where each station is. Ids are text, so '007' is not '7'."""

    ids: np.ndarray
    xy: np.ndarray
    crs: str

    @classmethod
    def from_rows(
        cls, ids: np.ndarray, station: np.ndarray, xy: np.ndarray, crs: str, progress: Progress
    ) -> StationPlaces:
        """From rows that point into ``ids``. A station at several places gets its commonest."""
        # A station's rows mostly follow one another.
        x, y = xy.T
        moves = (station[1:] != station[:-1]) | (x[1:] != x[:-1]) | (y[1:] != y[:-1])
        first = np.flatnonzero(np.append(len(station) > 0, moves))
        runs = pd.DataFrame({"station": station[first], "x": x[first], "y": y[first]})
        runs["rows"] = np.diff(first, append=len(station))
        progress.check()
        runs = runs[np.isfinite(runs["x"] + runs["y"]) & (runs["station"] >= 0)]
        seen = runs.groupby(["station", "x", "y"])["rows"].sum()
        seen = seen.sort_values(ascending=False, kind="stable")
        places = seen.index.to_frame(index=False)
        if places["station"].duplicated().any():
            lon_lat = pd.DataFrame(transform(places[["x", "y"]].to_numpy(), crs, LON_LAT))
            by_station = lon_lat.groupby(places["station"])
            moved = ((by_station.max() - by_station.min()) > _SAME_PLACE_DEGREES).any(axis=1)
            _refuse_shared_ids(ids, places["station"], lon_lat, seen.to_numpy())
            if moved.any():
                progress.warn(
                    "These stations are at more than one place, and were put at their commonest: "
                    f"{listed(ids[moved.index[moved]])}."
                )
        places = places.drop_duplicates("station")
        return cls(ids[places["station"].to_numpy()], places[["x", "y"]].to_numpy(), crs)

    def completed_by(self, others: StationPlaces | None) -> StationPlaces:
        """With the stations that only ``others`` has."""
        if others is None:
            return self
        new = np.isnan(self.of(others.ids)[:, 0])
        xy = np.vstack([self.xy, transform(others.xy[new], others.crs, self.crs)])
        return StationPlaces(np.concatenate([self.ids, others.ids[new]]), xy, self.crs)

    def of(self, stations: np.ndarray) -> np.ndarray:
        """(stations, 2), NaN for an id that is not here."""
        found = pd.Index(self.ids, dtype=object).get_indexer(pd.Index(stations, dtype=object))
        return np.vstack([self.xy, [np.nan, np.nan]])[found]


@dataclass(frozen=True)
class Network:
    record: Record
    xy: np.ndarray  # (stations, 2), NaN where a station has no place
    crs: str  # '' where none has

    @classmethod
    def placed(
        cls, record: Record, places: StationPlaces | None, name: str, progress: Progress
    ) -> Network:
        xy = places_of(record.stations, places, name, progress)
        return cls(record, xy, places.crs if places else "")

    @property
    def is_placed(self) -> np.ndarray:
        return np.isfinite(self.xy).all(axis=1)

    def take(self, stations: np.ndarray) -> Network:
        return replace(self, record=self.record.take(stations), xy=self.xy[stations])

    def to_crs(self, crs: str) -> Network:
        return replace(self, xy=transform(self.xy, self.crs, crs), crs=crs)


def places_of(
    stations: np.ndarray, places: StationPlaces | None, name: str, progress: Progress
) -> np.ndarray:
    """``name`` is what the user calls ``places``. Ids that are not in it are listed."""
    if places is None:
        return np.full((len(stations), 2), np.nan)
    xy = places.of(stations)
    is_placed = np.isfinite(xy).all(axis=1)
    if not is_placed.any():
        raise AirshedError(
            f"No station id matches {name}. The measurements have {listed(stations, 5)}, and it "
            f"has {listed(places.ids, 5) or 'none'}. Ids are compared as text, so 007 is not 7. "
            "Check STATION_FIELD."
        )
    if not is_placed.all():
        progress.warn(
            f"These stations have no place in {name}: {listed(stations[~is_placed], 40)}."
        )
    return xy


def lon_lat(longitude: np.ndarray, latitude: np.ndarray) -> np.ndarray:
    """Points (n, 2), NaN for what cannot be degrees and for 0, 0, which stands for unknown."""
    longitude = np.where((longitude > 180) & (longitude <= 360), longitude - 360, longitude)
    usable = (np.abs(longitude) <= 180) & (np.abs(latitude) <= 90)
    usable &= (longitude != 0) | (latitude != 0)
    return np.where(usable[:, None], np.column_stack([longitude, latitude]), np.nan)


def _refuse_shared_ids(
    ids: np.ndarray, station: pd.Series, lon_lat: pd.DataFrame, rows: np.ndarray
) -> None:
    """Two sites under one id would be mixed into one. Each station's commonest place is first."""
    is_far = (lon_lat - lon_lat.groupby(station).transform("first")).abs().max(
        axis=1
    ) > _FAR_DEGREES
    elsewhere = np.bincount(station, rows * is_far) > _STRAY_SHARE * np.bincount(station, rows)
    if elsewhere.any():
        raise AirshedError(
            "These ids each stand for places that are kilometres apart: "
            f"{listed(ids[np.flatnonzero(elsewhere)])}. Give each site an id of its own, or choose "
            "another column as the id."
        )
