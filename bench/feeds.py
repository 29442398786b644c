"""Made-up inputs for the benchmarks."""

from pathlib import Path
from typing import TypeAlias

import numpy as np
import polars as pl
from numpy.typing import NDArray

Points: TypeAlias = NDArray[np.float64]
READINGS = ["volts", "amps", "celsius", "rpm"]


def machine_log(rows: int, seed: int) -> pl.DataFrame:
    """A factory's log: a time, one of 300 machines, and four readings of different shapes."""
    rng = np.random.default_rng(seed)
    machine = rng.integers(0, 300, rows)
    moments = np.datetime64("2026-03-01") + np.arange(rows).astype("timedelta64[ms]") * 250
    return pl.DataFrame({
        "at": pl.Series(moments).dt.strftime("%Y-%m-%d %H:%M:%S"),
        "machine": "press-" + pl.Series(machine).cast(pl.String),
        "volts": rng.normal(230, 4, rows).round(1),
        "amps": rng.exponential(6, rows).round(3),
        "celsius": (machine % 40 - 5 + rng.normal(0, 3, rows)).round(2),
        "rpm": rng.integers(0, 12000, rows),
    })


def mixture(rows: int, width: int, clusters: int, gap: float, seed: int) -> tuple[Points, NDArray[np.int64]]:
    """Gaussians of unequal size and spread, whose centres are about `gap` spreads apart in each column."""
    rng = np.random.default_rng(seed)
    shares = rng.uniform(1, 3, clusters)
    truth = rng.choice(clusters, rows, p=shares / shares.sum())
    centres, spreads = rng.uniform(-gap, gap, (clusters, width)), rng.uniform(0.7, 1.2, (clusters, 1))
    return (centres[truth] + spreads[truth] * rng.standard_normal((rows, width))).round(4), truth


def save_array(points: Points, path: Path) -> Path:
    np.save(path, points)
    return path
