"""The parameters that PCA, MARS and PCAMARS share."""

from __future__ import annotations

from . import parameters as p
from .parameters import Definition


def components() -> Definition:
    return p.number(
        "COMPONENTS",
        "Components",
        "How many to keep or, below 1, the share of the variance to keep, such as 0.9.",
        3,
    )


def scaling() -> Definition:
    return p.choice(
        "SCALING",
        "Scaling",
        "minmax: each layer runs from 0 to 1, as in the PCAMARS paper. zscore: each has a "
        "standard deviation of 1, so that all weigh the same.",
        ("minmax", "zscore"),
    )


def degree() -> Definition:
    return p.number(
        "DEGREE",
        "Degree of interaction",
        "The most predictors multiplied in one term. With 1, their effects just add up.",
        2,
        minimum=1,
        maximum=10,
        whole=True,
    )


def mars_details() -> list[Definition]:
    return [
        p.number(
            "MAX_TERMS",
            "Most terms before pruning",
            "Left empty, it is 21, or twice the predictors plus one, up to 201.",
            minimum=3,
            maximum=401,
            whole=True,
        ),
        p.number(
            "PENALTY",
            "Penalty for a knot",
            "GCV's d: a larger one prunes more. Left empty, it is 3, or 2 at degree 1.",
        ),
    ]
