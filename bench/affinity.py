"""Speed, memory and quality of `shoal cluster` by sites, clusters, columns and rows."""

import json
from dataclasses import dataclass
from functools import partial

import numpy as np
from harness import Bench, bench, best_seconds, peak_megabytes, run, table
from sklearn.metrics import adjusted_rand_score, pairwise_distances_argmin

SCORED_ROWS = 20_000


@dataclass(frozen=True)
class Case:
    rows: int = 1_000_000
    width: int = 8
    clusters: int = 10
    sites: int = 4
    options: tuple[str, ...] = ()


CASES = [
    Case(rows=100, clusters=3, sites=1),
    *(Case(sites=sites) for sites in (1, 4, 50)),
    Case(rows=5_000_000),
    Case(clusters=100),
    Case(clusters=1000, rows=200_000),
    Case(width=128, rows=200_000),
    Case(options=("--decay=0.1",)),
    Case(options=("--window=100000",)),
    Case(sites=1, options=("--window=10000",)),
    Case(rows=3500, clusters=20, sites=1, options=("--batch=3500", "--preference=-600")),
]


def measure(setup: Bench, case: Case) -> list[object]:
    rng = np.random.default_rng(setup.seed)
    rows = max(int(case.rows * setup.size), 100)
    truth = rng.integers(0, case.clusters, rows)
    centers = rng.normal(0, 10, (case.clusters, case.width)).astype(np.float32)
    points = centers[truth] + rng.standard_normal((rows, case.width), np.float32)
    path = setup.folder / "points.npy"
    np.save(path, points)
    command = [setup.shoal, "cluster", path, "--sites", case.sites, *case.options, "--format=json"]
    found = np.array([cluster["center"] for cluster in json.loads(run(*command))["clusters"]])
    labels = pairwise_distances_argmin(points[:SCORED_ROWS], found)
    seconds = best_seconds(partial(run, *command))
    return [
        f"{rows:,}",
        case.width,
        case.sites,
        " ".join(f"`{option}`" for option in case.options),
        f"{len(found)} of {case.clusters}",
        f"{adjusted_rand_score(truth[:SCORED_ROWS], labels):.3f}",
        f"{seconds:.3f}",
        f"{rows / seconds:,.0f}",
        f"{peak_megabytes(*command):.0f}",
    ]


def main() -> None:
    with bench(__doc__) as setup:
        table(
            "Affinity propagation on Gaussian blobs",
            ["rows", "columns", "sites", "options", "clusters", "ARI", "seconds", "rows/s", "MB"],
            (measure(setup, case) for case in CASES),
        )


if __name__ == "__main__":
    main()
