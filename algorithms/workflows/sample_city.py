"""A simulated city to try everything on."""

from __future__ import annotations

from pathlib import Path

from ..progress import Progress
from ..simulation import write
from ..simulation.city import simulate


def sample_city(folder: str | Path, seed: int = 1, progress: Progress | None = None) -> None:
    """Write a simulated city: measurements, weather, layers, addresses and its true NO2.

    Parameters
    ----------
    folder
        Only an earlier sample city in it is replaced.
    seed
        Each gives another city.

    Examples
    --------
    >>> airshed.sample_city("city")
    """
    write.refuse_to_replace_real_data(Path(folder))
    progress = progress or Progress.logged()
    write.write_city(simulate(seed, progress.part(0, 0.5)), folder, progress.part(0.5, 0.9))
