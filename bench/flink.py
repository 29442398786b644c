"""Times statistics over a 1 GB CSV on one Flink cluster: Shoal's ready job beside a plain Java job."""

import json
import math
import os
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl
from harness import ROOT, Bench, bench, run, table

CLUSTER = ROOT / "flink" / "cluster"
GIGABYTE_ROWS = 16_500_000
NUMBERS = ["lat", "lon", "o3", "so2"]
MOMENTS = ["count", "mean", "std", "min", "max"]


def write_input(setup: Bench, pieces: int) -> tuple[Path, list[Path]]:
    """One file, and the same rows in pieces for the plain job, whose source cannot split a file."""
    rng = np.random.default_rng(setup.seed)
    rows = int(GIGABYTE_ROWS * setup.size / pieces)
    whole, parts = setup.folder / "whole.csv", [setup.folder / f"part-{i}.csv" for i in range(pieces)]
    with whole.open("wb") as out:
        for i, part in enumerate(parts):
            station = rng.integers(0, 200, rows)
            frame = pl.DataFrame({
                "time": (1.45e12 + (i * rows + np.arange(rows)) * 1000).astype("datetime64[ms]"),
                "station": station,
                "lat": np.round(43 + station / 211, 5),
                "lon": np.round(-6 + station / 307, 5),
                "o3": np.round(rng.gamma(4, 12, rows), 2),
                "so2": np.round(rng.lognormal(1.5, 0.8, rows), 3),
            }).with_columns(pl.format("st-{}", "station").alias("station"))
            frame.write_csv(part)
            out.write(frame.write_csv(include_header=i == 0).encode())
    return whole, parts


@dataclass
class Cluster:
    folder: Path
    address: str
    parallelism: int


@dataclass
class Timing:
    lines: list[str]
    job: float
    whole: float


def submit(cluster: Cluster, arguments: Sequence[object]) -> Timing:
    """The job's time is the JobManager's own figure. The whole adds the client: a JVM's start, planning and the upload."""
    start = time.perf_counter()
    lines = run(CLUSTER, "flink", cluster.folder, "run", "-p", cluster.parallelism, *arguments).splitlines()
    whole = time.perf_counter() - start
    jobs = json.loads(run("curl", "-s", "--noproxy", "*", f"{cluster.address}/jobs/overview"))["jobs"]
    return Timing(lines, max((job["start-time"], job["duration"]) for job in jobs)[1] / 1000, whole)


def check_agreement(ours: Sequence[str], theirs: Sequence[str]) -> None:
    """Loosely, as the plain job's sums of squares cancel."""
    stats = json.loads(next(line for line in ours if line.startswith("{")))["stats"]
    plain = [json.loads(line) for line in theirs if line.startswith("[")]
    for column, figures in zip(stats, plain, strict=True):
        if not all(math.isclose(column[name], figure, rel_tol=1e-3) for name, figure in zip(MOMENTS, figures)):
            raise RuntimeError(f"the jobs disagree: {column} and {figures}")


def race(setup: Bench, cluster: Cluster, whole: Path, parts: Sequence[Path]) -> list[list[str]]:
    build = Path(setup.shoal).parent
    ready = [build / "shoal-flink.jar", "stats", whole, "--columns", ",".join(NUMBERS), "--stats", ",".join(MOMENTS)]
    plain = [build / "flink" / "plain.jar", 2, *parts]
    # Two rounds, since a new cluster is slow for its first jobs.
    ours, theirs = zip(*[(submit(cluster, ready), submit(cluster, plain)) for _ in range(2)])
    check_agreement(ours[-1].lines, theirs[-1].lines)
    times = {"The job, on the cluster": (min(t.job for t in ours), min(t.job for t in theirs)),
             "All of `flink run`": (min(t.whole for t in ours), min(t.whole for t in theirs))}
    return [[name, f"{a:.2f} s", f"{b:.2f} s", f"{b / a:.1f}"] for name, (a, b) in times.items()]


def main() -> None:
    with bench(__doc__) as setup:
        run(ROOT / "flink" / "build", Path(setup.shoal).parent)
        cores = len(os.sched_getaffinity(0))
        whole, parts = write_input(setup, cores)
        folder = setup.folder / "cluster"
        cluster = Cluster(folder, run(CLUSTER, "start", folder, cores).strip(), cores)
        try:
            rows = race(setup, cluster, whole, parts)
        finally:
            run(CLUSTER, "stop", folder)
        table(f"Statistics in Flink over {whole.stat().st_size / 1e6:,.0f} MB of CSV, at parallelism {cores}",
              ["Timed", "Shoal", "Plain Java", "Times as fast"], rows)


if __name__ == "__main__":
    main()
