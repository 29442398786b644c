"""Spectral clustering: time and agreement beside scikit-learn, and the growth of one batch."""

import warnings
from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
from harness import Bench, bench, best_seconds, peak_megabytes, run, table
from numpy.typing import NDArray
from sklearn.cluster import SpectralClustering
from sklearn.metrics import adjusted_rand_score

Rows = tuple[NDArray[np.float64], NDArray[np.int64]]
Maker = Callable[[np.random.Generator, int], Rows]


def rings(rng: np.random.Generator, count: int) -> Rows:
    classes = rng.integers(0, 3, count)
    angle = rng.uniform(0, 2 * np.pi, count)
    radius = 1 + classes + rng.normal(0, 0.12, count)
    return np.c_[radius * np.cos(angle), radius * np.sin(angle)], classes


def blobs(rng: np.random.Generator, count: int) -> Rows:
    centers = rng.normal(0, 1.3, (10, 16))
    classes = rng.integers(0, 10, count)
    return centers[classes] + rng.normal(size=(count, 16)), classes


SETS: list[tuple[str, Maker, int, int]] = [
    ("3 rings, 2 columns", rings, 3, 4000),
    ("10 overlapping blobs, 16 columns", blobs, 10, 2000),
]


def command_for(setup: Bench, points: NDArray[np.float64], k: int, batch: int) -> list[object]:
    np.save(setup.folder / "rows.npy", points)
    return [setup.shoal, "cluster", setup.folder / "rows.npy", "--method", "spectral", "-k", k,
            "--batch", batch, "--labels", setup.folder / "labels.csv", "--format", "json"]


def agreement(setup: Bench, rows: Rows) -> str:
    found = np.loadtxt(setup.folder / "labels.csv", delimiter=",", skiprows=1, usecols=rows[0].shape[1])
    return f"{adjusted_rand_score(rows[1], found):.3f}"


def peer(rows: Rows, k: int, batch: int, solver: str) -> str:
    """Its ids do not last from batch to batch, so each batch is scored by itself."""
    model = SpectralClustering(k, affinity="nearest_neighbors", eigen_solver=solver,
                               assign_labels="cluster_qr", random_state=0)
    found: dict[int, NDArray[np.int64]] = {}
    starts = range(0, len(rows[0]), batch)
    seconds = best_seconds(lambda: found.update({at: model.fit_predict(rows[0][at:at + batch]) for at in starts}))
    score = np.mean([adjusted_rand_score(rows[1][at:at + batch], found[at]) for at in starts])
    return f"{seconds:.3f} s, {score:.3f}"


def streams(setup: Bench) -> Iterator[list[object]]:
    for name, make, k, usual in SETS:
        batch = max(int(usual * setup.size), 200)
        rows = make(np.random.default_rng(setup.seed), 10 * batch)
        seconds = best_seconds(partial(run, *command_for(setup, rows[0], k, batch)))
        yield [name, f"{batch:,}", f"{seconds:.3f} s, {agreement(setup, rows)}",
               peer(rows, k, batch, "arpack"), peer(rows, k, batch, "lobpcg")]


def growth(setup: Bench) -> Iterator[list[object]]:
    for name, make, k, _ in SETS:
        for usual in (12_500, 25_000, 50_000, 100_000):
            count = int(usual * setup.size)
            rows = make(np.random.default_rng(setup.seed), count)
            command = command_for(setup, rows[0], k, count)
            seconds = best_seconds(partial(run, *command))
            yield [name, f"{count:,}", f"{seconds:.3f}", f"{peak_megabytes(*command):.0f}", agreement(setup, rows)]


def main() -> None:
    warnings.simplefilter("ignore")
    with bench(__doc__) as setup:
        table("Spectral clustering of ten batches: time and ARI",
              ["data", "batch", "shoal", "scikit-learn, ARPACK", "scikit-learn, LOBPCG"], streams(setup))
        table("Spectral clustering of one batch", ["data", "rows", "seconds", "peak MB", "ARI"], growth(setup))


if __name__ == "__main__":
    main()
