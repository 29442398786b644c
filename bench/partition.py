"""Compares `shoal partition` with other ways to split a stream: balance, edges cut and rows moved."""

import json
import shutil
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
import polars as pl
from harness import Bench, bench, run, table
from numpy.typing import NDArray
from sklearn.neighbors import NearestNeighbors

Floats: TypeAlias = NDArray[np.float64]
Integers: TypeAlias = NDArray[np.int64]

NODES = 4
BATCH = 2000


@dataclass
class Stream:
    name: str
    points: Floats
    classes: Integers


@dataclass
class Split:
    nodes: Integers
    clusters: Integers
    moved: float


def streams(context: Bench) -> Iterator[Stream]:
    rng = np.random.default_rng(context.seed)
    rows = max(int(40_000 * context.size), 2 * BATCH)
    grid = 12.0 * np.array([(at % 4, at // 4) for at in range(10)])
    shares = 1 / np.arange(2, 12)
    shares /= shares.sum()

    def blobs(name: str, classes: Integers) -> Stream:
        return Stream(name, grid[classes] + rng.normal(size=(rows, 2)), classes)

    yield blobs("10 uneven blobs", rng.choice(10, rows, p=shares))
    early, late = rng.choice(10, rows, p=shares), rng.choice(10, rows, p=shares[::-1])
    yield blobs("10 blobs whose shares drift", np.where(rng.random(rows) < np.linspace(0, 1, rows), late, early))
    yield blobs("10 blobs, sorted", np.sort(rng.choice(10, rows, p=shares)))
    ring, angle = rng.choice(6, rows, p=np.arange(1, 7) / 21), rng.uniform(0, 2 * np.pi, rows)
    radius = 1 + ring + rng.normal(0, 0.04, rows)
    yield Stream("6 rings", np.c_[radius * np.cos(angle), radius * np.sin(angle)], ring)


def partition(context: Bench, stream: Stream, *options: object) -> Split:
    source, out = context.folder / "rows.csv", context.folder / "nodes"
    pl.DataFrame(stream.points, ["x", "y"]).with_row_index().write_csv(source)
    shutil.rmtree(out, ignore_errors=True)
    command = [context.shoal, "partition", source, "--columns", "x,y", "--nodes", NODES, "--batch", BATCH]
    result = json.loads(run(*command, "--out", out, "--format", "json", *options))
    split = Split(np.full(len(stream.points), -1), np.full(len(stream.points), -1), result["rows_moved"])
    for node in range(NODES):
        rows = pl.read_csv(out / f"node-{node}.csv", schema_overrides={"index": pl.Int64, "cluster": pl.Int64})
        split.nodes[rows["index"]] = node
        split.clusters[rows["index"]] = rows["cluster"].fill_null(-1)
    return split


def min_min_afresh(clusters: Integers) -> Split:
    """As published: in each batch, the smallest cluster goes first, to the node with least of that batch."""
    split = Split(np.zeros_like(clusters), clusters, 0)
    homes: dict[int, int] = {}
    for start in range(0, len(clusters), BATCH):
        batch, loads = clusters[start : start + BATCH], np.zeros(NODES)
        ids, sizes = np.unique(batch, return_counts=True)
        for size, cluster in sorted(zip(sizes, ids, strict=True)):
            node = int(loads.argmin())
            loads[node] += size
            split.moved += size * (homes.get(cluster, node) != node)
            homes[cluster] = node
            split.nodes[start : start + BATCH][batch == cluster] = node
    return split


def compare(context: Bench, stream: Stream) -> Iterator[list[object]]:
    rows, k = len(stream.points), len(set(stream.classes))
    neighbours = NearestNeighbors(n_neighbors=10).fit(stream.points).kneighbors(return_distance=False)
    hashes = np.array([zlib.crc32(f"key-{key}".encode()) % NODES for key in range(k)])
    default = partition(context, stream, "-k", k)
    splits = {
        "Shoal": default,
        "Shoal, `--method kmeans`": partition(context, stream, "-k", k, "--method", "kmeans"),
        "Min-Min, as published": min_min_afresh(default.clusters),
        "k-means, a cluster a node": partition(context, stream, "-k", NODES, "--method", "kmeans", "--imbalance", 1000),
        "hash of the true class": Split(hashes[stream.classes], stream.classes, 0),
        "round-robin": Split(np.arange(rows) % NODES, stream.classes, 0),
    }
    for at, (name, split) in enumerate(splits.items()):
        peak = np.bincount(split.nodes).max() * NODES / rows
        cut = (split.nodes[neighbours] != split.nodes[:, None]).mean()
        yield ["" if at else stream.name, name, f"{peak:.2f}", f"{cut:.1%}", f"{split.moved / rows:.1%}"]


def main() -> None:
    with bench(__doc__) as context:
        lines = (line for stream in streams(context) for line in compare(context, stream))
        table(f"Partitioning to {NODES} nodes", ["Stream", "Rule", "Peak load", "Edges cut", "Rows moved"], lines)


if __name__ == "__main__":
    main()
