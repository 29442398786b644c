"""Each method beside the fastest library for the same job, on the same input.

Shoal is timed as a whole process that reads its file. The Python peers are timed once imported,
and scikit-learn with its rows already in memory.
"""

import json
import warnings
from collections.abc import Callable, Iterator

import duckdb
import numpy as np
import polars as pl
from feeds import READINGS, Points, machine_log, mixture, save_array
from harness import Bench, bench, best_by_turns, run, table
from sklearn import cluster, metrics

Line = list[str]


def compare(job: str, peers: dict[str, Callable[[], object]], command: list[object], quality: str = "") -> Line:
    ours, *theirs = best_by_turns([lambda: run(*command), *peers.values()], rounds=3)
    seconds, peer = min(zip(theirs, peers))
    return [job, f"{ours:.3f} s", f"{peer} {seconds:.3f} s", f"{seconds / ours:.1f}x", quality]


def nearest_centre(points: Points, command: list[object]) -> tuple[Points, Points]:
    centres = [entry["center"] for entry in json.loads(run(*command).splitlines()[-1])["clusters"]]
    found: tuple[Points, Points] = metrics.pairwise_distances_argmin_min(points, np.array(centres))
    return found


def table_jobs(setup: Bench) -> Iterator[Line]:
    rows = int(6e6 * setup.size)
    log, csv, lines = machine_log(rows, setup.seed), setup.folder / "log.csv", setup.folder / "log.jsonl"
    log.write_csv(csv)
    log.head(rows // 3).write_ndjson(lines)
    sql = ", ".join(f"{function}({name})" for name in READINGS for function in ("count", "avg", "stddev", "min", "max"))
    moments = [getattr(pl.col(READINGS), name)().name.suffix(name) for name in ("count", "mean", "std", "min", "max")]
    percentiles = [pl.col(READINGS).quantile(level).name.suffix(str(level)) for level in (.5, .99)]
    yield compare(f"`stats`, {rows:,} rows of CSV", {
        "DuckDB": lambda: duckdb.sql(f"select {sql} from '{csv}'").fetchall(),
        "Polars": lambda: pl.scan_csv(csv).select(moments).collect()}, [setup.shoal, "stats", csv])
    yield compare("`stats --by`, 300 groups", {
        "DuckDB": lambda: duckdb.sql(f"select machine, {sql} from '{csv}' group by 1").fetchall(),
        "Polars": lambda: pl.scan_csv(csv).group_by("machine").agg(moments).collect()},
        [setup.shoal, "stats", csv, "--by", "machine"])
    yield compare("`stats --stats p50,p99`", {
        "DuckDB": lambda: duckdb.sql(f"select approx_quantile(columns({READINGS}), [.5, .99]) from '{csv}'").fetchall(),
        "Polars": lambda: pl.scan_csv(csv).select(percentiles).collect()},
        [setup.shoal, "stats", csv, "--stats", "p50,p99"])
    yield compare("`stats --by --stats p50,p99`", {
        "DuckDB": lambda: duckdb.sql(f"select machine, approx_quantile(columns({READINGS}), [.5, .99]) from '{csv}' group by 1").fetchall(),
        "Polars": lambda: pl.scan_csv(csv).group_by("machine").agg(percentiles).collect()},
        [setup.shoal, "stats", csv, "--by", "machine", "--stats", "p50,p99"])
    yield compare("`stats --stats distinct`", {
        "DuckDB": lambda: duckdb.sql(f"select approx_count_distinct(columns({READINGS})) from '{csv}'").fetchall(),
        "Polars": lambda: pl.scan_csv(csv).select(pl.col(READINGS).approx_n_unique()).collect()},
        [setup.shoal, "stats", csv, "--stats", "distinct"])
    commonest = [pl.col(name).value_counts(sort=True).head(5) for name in READINGS]
    yield compare("`stats --stats top`", {
        "DuckDB": lambda: duckdb.sql(f"select approx_top_k(columns({READINGS}), 5) from '{csv}'").fetchall(),
        "Polars": lambda: pl.scan_csv(csv).select(commonest).collect()},
        [setup.shoal, "stats", csv, "--stats", "top"])
    yield compare(f"`stats`, {rows // 3:,} rows of JSON Lines", {
        "DuckDB": lambda: duckdb.sql(f"select {sql} from '{lines}'").fetchall(),
        "Polars": lambda: pl.scan_ndjson(lines).select(moments).collect()}, [setup.shoal, "stats", lines])
    yield compare("`sample --size 5000`", {
        "shuf": lambda: run("shuf", "-n", 5000, csv),
        "DuckDB": lambda: duckdb.sql(f"from read_csv('{csv}', all_varchar = true) using sample 5000 rows").fetchall()},
        [setup.shoal, "sample", csv, "--size", 5000])


def affinity_jobs(setup: Bench) -> Iterator[Line]:
    rows = int(2500 * setup.size ** 0.5)
    points, truth = mixture(rows, 6, 15, 10, setup.seed)
    classic = cluster.AffinityPropagation(preference=-500, damping=0.8, max_iter=500, random_state=0)
    command = [setup.shoal, "cluster", save_array(points, setup.folder / "batch.npy"), "--batch", rows,
               "--preference=-500", "--scale", "none", "--format", "json"]
    line = compare(f"affinity, one batch of {rows:,}", {"AffinityPropagation": lambda: classic.fit(points)}, command)
    yield line[:-1] + [agreement(truth, nearest_centre(points, command)[0], classic.labels_)]

    rows = int(4e5 * setup.size)
    points, truth = mixture(rows, 6, 12, 15, setup.seed)
    birch = cluster.Birch(threshold=4, n_clusters=None, compute_labels=False)
    command = [setup.shoal, "cluster", save_array(points, setup.folder / "stream.npy"), "--format", "json"]
    line = compare(f"affinity, a stream of {rows:,}", {"Birch": lambda: birch.fit(points)}, command)
    yield line[:-1] + [agreement(truth, nearest_centre(points, command)[0], birch.predict(points))]


def agreement(truth: object, ours: object, theirs: object) -> str:
    return f"ARI {metrics.adjusted_rand_score(truth, ours):.3f} against {metrics.adjusted_rand_score(truth, theirs):.3f}"


def kmeans_job(setup: Bench) -> Line:
    rows, k = int(3e6 * setup.size), 24
    points = mixture(rows, 12, k, 4, setup.seed)[0]
    single = points.astype(np.float32)

    def mini_batches() -> cluster.MiniBatchKMeans:
        model = cluster.MiniBatchKMeans(k, n_init=1, compute_labels=False, random_state=0)
        for block in np.array_split(single, max(rows // 10000, 1)):
            model.partial_fit(block)
        return model

    np.save(setup.folder / "means.npy", single)
    command = [setup.shoal, "cluster", setup.folder / "means.npy", "--method", "kmeans", "-k", k, "--format", "json"]
    ratio = (nearest_centre(points, command)[1] ** 2).sum() / -mini_batches().score(single)
    return compare(f"k-means, {rows:,} rows, k = {k}", {"MiniBatchKMeans": mini_batches}, command, f"cost {ratio:.2f} of the peer's")


def spectral_job(setup: Bench) -> Line:
    rows, batch, k = int(3e4 * setup.size), 3000, 8
    points, truth = mixture(rows, 10, k, 3, setup.seed)
    labels = setup.folder / "labels.csv"

    def batches(solver: str) -> list[Points]:
        model = cluster.SpectralClustering(k, affinity="nearest_neighbors", eigen_solver=solver, random_state=0)
        return [model.fit_predict(points[first:first + batch]) for first in range(0, rows, batch)]

    line = compare(f"spectral, {rows:,} rows in batches of {batch:,}",
                   {"SpectralClustering": lambda: batches("arpack"), "SpectralClustering (LOBPCG)": lambda: batches("lobpcg")},
                   [setup.shoal, "cluster", save_array(points, setup.folder / "graph.npy"), "--method", "spectral", "-k", k,
                    "--batch", batch, "--labels", labels])
    return line[:-1] + [agreement(truth[:batch], pl.read_csv(labels)["cluster"][:batch], batches("arpack")[0])]


def main() -> None:
    warnings.simplefilter("ignore")
    duckdb.sql("set enable_progress_bar = false")
    with bench(__doc__) as setup:
        table("Against the peers", ["Job", "Shoal", "Fastest peer", "Ratio", "Quality"],
              [*affinity_jobs(setup), kmeans_job(setup), spectral_job(setup), *table_jobs(setup)])


if __name__ == "__main__":
    main()
