"""Traffic on every line of a network, from counts where there are any.

In logs, a road's flow is its class's typical flow, plus what the counts say of the whole network,
of its class and of the road itself.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import pandas as pd
import shapely
from scipy import sparse
from scipy.sparse.csgraph import connected_components
from scipy.sparse.linalg import spsolve
from scipy.spatial import cKDTree

from ..grid.background import cancellable
from .network import RoadNetwork

EMISSION = "emission"
HEAVY_EXTRA = 6  # a heavy vehicle emits as much as this many more light ones
FARTHEST_COUNT = 50.0  # metres from its road

# These are tuned. The first four are standard deviations of the log of a flow.
_OF_NETWORK, _OF_CLASS, _OF_UNKNOWN_CLASS, _OF_ROAD = 0.5, 0.5, 2.0, 0.6
_POSITION_ERROR = 10.0  # metres
_BRIDGE_DOUBT = 1.0  # log odds against a count that could be of the road beneath
_LENGTH_SCALE = 5000.0  # metres along a road, over which a count's effect falls by 1/e
_SAME_SECTION = 80.0  # metres between counts of the two directions


@dataclass(frozen=True)
class Counts:
    xy: np.ndarray  # in the network's CRS
    vehicles: np.ndarray  # a day, above 0
    heavy: np.ndarray  # NaN where they were not counted
    one_direction: bool = False


NO_COUNTS = Counts(np.empty((0, 2)), np.empty(0), np.empty(0))


@dataclass(frozen=True)
class Traffic:
    table: pd.DataFrame  # a row for each line
    counted_line: np.ndarray  # for each count; −1 where no road is near


@dataclass(frozen=True)
class _Estimate:
    values: np.ndarray
    origin: np.ndarray


def assign_traffic(network: RoadNetwork, counts: Counts = NO_COUNTS) -> Traffic:
    matched = _matched(network, counts)
    used = matched >= 0
    line, vehicles, heavy = matched[used], counts.vehicles[used], counts.heavy[used]
    covered = _share_counted(network, line, counts.xy[used], counts.one_direction)
    flow = _estimate(network, network.of_class("flow"), line, vehicles / covered)
    known = np.isfinite(heavy)
    # A count of no heavy vehicles stands as a tenth of one, which has a logarithm.
    shares = np.maximum(heavy[known], 0.1) / vehicles[known]
    heavy_share = _estimate(network, network.of_class("heavy_share"), line[known], shares)
    traffic = flow.values * network.share
    heavy = traffic * np.minimum(heavy_share.values, 1)
    table = pd.DataFrame(
        {
            "traffic": traffic.round(1),
            "heavy": heavy.round(1),
            EMISSION: np.where(network.is_tunnel, 0, traffic + HEAVY_EXTRA * heavy).round(1),
            "origin": flow.origin,
            "heavy_from": heavy_share.origin,
            "road_class": network.of_class("name"),
            "share": network.share,
        }
    )
    return Traffic(table, matched)


def _matched(network: RoadNetwork, counts: Counts) -> np.ndarray:
    """Each count's likeliest line, by its distance and by how well the flow suits the class."""
    matched = np.full(len(counts.xy), -1, np.int64)
    if not len(matched):
        return matched
    driven = network.shapes.of_features(network.is_driven)
    lines = cancellable(network.progress, driven.to_shapely)
    boxes = shapely.box(*(counts.xy - FARTHEST_COUNT).T, *(counts.xy + FARTHEST_COUNT).T)
    count, line = shapely.STRtree(lines).query(boxes)
    metres = shapely.distance(shapely.points(counts.xy[count]), lines[line])
    count, line, metres = (column[metres <= FARTHEST_COUNT] for column in (count, line, metres))
    covered = _share_counted(network, line, None, counts.one_direction)
    excess = np.log(counts.vehicles[count] / covered / network.of_class("flow")[line])
    # Student's t for the position, since a few counts are placed far from their roads.
    doubt = 2.5 * np.log1p((metres / _POSITION_ERROR) ** 2 / 4)
    doubt += _BRIDGE_DOUBT * (network.is_bridge | network.is_tunnel)[line]
    best = np.empty(0, int)
    for _ in range(3):  # what is usual for a class is learned from the matches themselves
        network.progress.check()
        level, variance = _class_levels(network, line[best], excess[best])
        variance = variance[line] + _OF_ROAD**2
        misfit = ((excess - level[line]) ** 2 / variance + np.log(variance)) / 2
        order = np.lexsort((doubt + misfit, count))
        best = order[np.diff(count[order], prepend=-1) > 0]
    matched[count[best]] = line[best]
    return matched


def _share_counted(
    network: RoadNetwork, line: np.ndarray, xy: np.ndarray | None, one_direction: bool
) -> np.ndarray:
    """What each count holds of its road's flow in both directions.

    With positions, counts that face each other across a dual carriageway are of one direction each.
    """
    if one_direction:
        return np.where(network.of_class("is_link")[line], 1.0, 0.5)
    covered = np.where(network.is_divided[line], 1.0, network.share[line])
    if xy is not None and len(xy):
        pairs = cKDTree(xy).query_pairs(_SAME_SECTION, output_type="ndarray")
        twins, size = network.carriageways, len(network.kind)
        facing = np.isin(
            np.sort(line[pairs], axis=1) @ [size, 1], twins.first * size + twins.second
        )
        covered[pairs[facing]] = 0.5
    return covered


def _estimate(
    network: RoadNetwork, typical: np.ndarray, line: np.ndarray, observed: np.ndarray
) -> _Estimate:
    """For every line, from values that were observed on some. Those of one line are averaged."""
    origin = np.full(len(typical), "scaled typical" if len(line) else "typical", object)
    excess = np.zeros(len(typical))
    if len(line):
        line, which = np.unique(line, return_inverse=True)
        own = np.log(np.bincount(which, observed) / np.bincount(which) / typical[line])
        level, _ = _class_levels(network, line, own)
        along, weight = _along_roads(network, line, own - level[line]).T
        excess = level + along
        origin[np.isin(network.kind, network.kind[line])] = "class counts"
        origin[weight > 0.5] = "along the road"
        origin[line] = "count"
    origin[typical == 0] = "no traffic"
    return _Estimate(typical * np.exp(excess), origin)


def _class_levels(
    network: RoadNetwork, line: np.ndarray, excess: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """For every line, the expected log excess of its class and the variance of that.

    It is the best linear prediction with a random effect for the network and one for each class.
    """
    kind, size = network.kind[line], len(network.classes)
    prior = np.array([_OF_CLASS if own.is_known else _OF_UNKNOWN_CLASS for own in network.classes])
    counted = np.bincount(kind, minlength=size)
    mean = np.bincount(kind, excess, size) / np.maximum(counted, 1)
    trust = counted / (counted + (_OF_ROAD / prior) ** 2)
    precision = (trust / prior**2).sum() + _OF_NETWORK**-2
    overall = (trust / prior**2) @ mean / precision
    variance = (1 - trust) * prior**2 + (1 - trust) ** 2 / precision
    return (overall + trust * (mean - overall))[network.kind], variance[network.kind]


def _along_roads(network: RoadNetwork, line: np.ndarray, residual: np.ndarray) -> np.ndarray:
    """For every line, what the counted lines' residuals imply, and the weight that they have.

    It solves x'' = x / L² along the roads, which interpolates between counts and fades past them.
    """
    size, lengths = len(network.kind), network.lengths
    on, beside = network.continuations, network.carriageways
    metres = np.maximum((lengths[on.first] + lengths[on.second]) / 2 + on.gap, 1)
    ends = np.concatenate([on.first, beside.first]), np.concatenate([on.second, beside.second])
    ties = sparse.csr_matrix((np.append(1 / metres, np.ones(len(beside.gap))), ends), (size, size))
    ties += ties.T
    _, road = connected_components(ties, directed=False)
    free = np.setdiff1d(np.flatnonzero(np.isin(road, road[line])), line)
    result = np.zeros((size, 2))
    result[line] = np.column_stack([residual, np.ones(len(line))])
    network.progress.check()
    if len(free):
        system = sparse.diags(ties @ np.ones(size) + lengths / _LENGTH_SCALE**2) - ties
        result[free] = spsolve(system.tocsr()[free][:, free].tocsc(), ties[free] @ result)
    return result
