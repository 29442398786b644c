"""Cost, speed and memory of `shoal cluster --method kmeans` by sites, k, columns and window."""

import json
import subprocess
import tempfile
import time
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TypeAlias

import numpy as np
from harness import Bench, bench, best_seconds, peak_megabytes, run, table
from numpy.typing import NDArray
from sklearn.cluster import KMeans
from sklearn.metrics import pairwise_distances_argmin_min

Points: TypeAlias = NDArray[np.float32]

BLOCK = 1_000_000  # a longer stream repeats this many rows, through a pipe
REFIT_NUMBERS = 2e8  # rows x k x columns that the batch refit may take


@dataclass(frozen=True)
class Case:
    sites: int = 1
    k: int = 32
    width: int = 16
    window: int = 200_000
    rows: int = BLOCK


CASES = [
    *(Case(sites=sites) for sites in (1, 4, 16, 64)),
    *(Case(k=k) for k in (2, 200)),
    Case(k=1000, rows=300_000),
    Case(width=2),
    Case(width=128, rows=400_000),
    Case(width=768, window=50_000, rows=100_000),
    *(Case(window=window) for window in (1000, 30_000)),
    *(Case(window=window, rows=window + window // 4) for window in (4_000_000, 100_000_000)),
]


def blobs(case: Case, seed: int) -> Points:
    rng = np.random.default_rng(seed)
    rows = min(case.rows, BLOCK)
    centers = rng.normal(0, 2, (case.k, case.width)).astype(np.float32)
    return centers[rng.integers(0, case.k, rows)] + rng.standard_normal((rows, case.width), np.float32)


def from_file(command: list[object], path: Path, points: Points) -> tuple[str, float, float]:
    np.save(path, points)
    seconds = best_seconds(lambda: run(*command, path), runs=2)
    return run(*command, path), seconds, peak_megabytes(*command, path)


def from_pipe(command: list[object], rows: int, points: Points) -> tuple[str, float, float]:
    with tempfile.NamedTemporaryFile("r") as peak, tempfile.TemporaryFile("w+") as output:
        words = ["/usr/bin/time", "-f", "%M", "-o", peak.name, *map(str, command)]
        start = time.perf_counter()
        with subprocess.Popen(words, stdin=subprocess.PIPE, stdout=output) as process:
            assert process.stdin
            header = {"descr": "<f4", "fortran_order": False, "shape": (rows, points.shape[1])}
            np.lib.format.write_array_header_1_0(process.stdin, header)
            for done in range(0, rows, len(points)):
                process.stdin.write(points[: rows - done].data)
        seconds = time.perf_counter() - start
        if process.returncode:
            raise RuntimeError(f"{command} ended with status {process.returncode}")
        output.seek(0)
        return output.read(), seconds, int(peak.read()) / 1024


def cost_ratio(case: Case, points: Points, output: str) -> float:
    """Both costs are measured on the whole window, but a large refit sees only a sample of it."""
    inside = points[-case.window :]
    sample = inside[: max(int(REFIT_NUMBERS / (case.k * case.width)), 30 * case.k)]
    refit = KMeans(case.k, n_init=3 if case.k < 500 else 1, random_state=0).fit(sample).cluster_centers_
    found = np.array([cluster["center"] for cluster in json.loads(output)["clusters"]], np.float32)
    ours, theirs = (np.square(pairwise_distances_argmin_min(inside, c)[1], dtype=float).sum() for c in (found, refit))
    return float(ours / theirs)


def measure(context: Bench, case: Case) -> list[object]:
    least = min(20 * case.k, case.window)
    case = replace(
        case, rows=max(int(case.rows * context.size), least), window=max(int(case.window * context.size), least)
    )
    points = blobs(case, context.seed)
    command: list[object] = [context.shoal, "cluster", "--method", "kmeans", "-k", case.k, "--sites", case.sites]
    command += ["--window", case.window, "--scale", "none", "--format", "json"]
    if case.rows > BLOCK:
        output, seconds, megabytes = from_pipe(command, case.rows, points)
    else:
        output, seconds, megabytes = from_file(command, context.folder / "points.npy", points)
    shape = [f"{count:,}" for count in (case.sites, case.k, case.width, case.window, case.rows)]
    return [*shape, f"{cost_ratio(case, points, output):.3f}", f"{case.rows / seconds / 1e6:.2f}", f"{megabytes:.0f}"]


def main() -> None:
    with bench(__doc__) as context:
        header = ["Sites", "k", "Columns", "Window", "Rows", "Cost / refit", "Million rows/s", "Peak MB"]
        table("Sliding-window k-means on Gaussian blobs", header, (measure(context, case) for case in CASES))
        print(
            "\nThe refit is scikit-learn's best of three k-means++ runs on the last window (one run at k = 1,000),"
            "\nor on a sample of it where rows x k x columns passes 200 million. A stream of over a million rows"
            "\nrepeats its first million through a pipe."
        )


if __name__ == "__main__":
    main()
