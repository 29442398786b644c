"""Times `shoal stats` beside DuckDB and Polars, its early answer, and its memory on a long input."""

import json
import shlex
import subprocess
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import duckdb
import numpy as np
import polars as pl
from harness import Bench, bench, best_seconds, peak_megabytes, run, table

NUMBERS = ["lat", "lon", "o3", "so2"]
MOMENTS = "count,mean,std,min,max"


def readings(rng: np.random.Generator, rows: int) -> pl.DataFrame:
    station = rng.integers(0, 200, rows)
    return pl.DataFrame({
        "time": (1.45e12 + np.arange(rows) * 1000).astype("datetime64[ms]"),
        "station": station,
        "lat": np.round(43 + station / 211, 5),
        "lon": np.round(-6 + station / 307, 5),
        "o3": np.round(rng.gamma(4, 12, rows), 2),
        "so2": np.round(rng.lognormal(1.5, 0.8, rows), 3),
    }).with_columns(pl.format("st-{}", "station").alias("station"))


def with_duckdb(path: Path, columns: Sequence[str], pipe: bool) -> None:
    fields = ", ".join(f"count({c}), avg({c}), stddev({c}), min({c}), max({c})" for c in columns)
    # DuckDB's detection would use up the start of a pipe, so there it is told the columns.
    types = {"time": "varchar", "station": "varchar"} | dict.fromkeys(NUMBERS, "double")
    options = f", auto_detect = false, header = true, columns = {types}" if pipe else ""
    with source(path, pipe) as name:
        duckdb.sql(f"select {fields} from read_csv('{name}'{options})").fetchall()


def with_polars(path: Path, columns: Sequence[str], pipe: bool) -> None:
    fields = [getattr(pl.col(c), f)().alias(c + f) for c in columns for f in MOMENTS.split(",")]
    with source(path, pipe) as name:
        frame = pl.read_csv(Path(name).read_bytes(), columns=list(columns)).lazy() if pipe else pl.scan_csv(name)
        frame.select(fields).collect()


def with_shoal(setup: Bench, path: Path, columns: Sequence[str], pipe: bool) -> None:
    command = [setup.shoal, "stats", "--columns", ",".join(columns), "--stats", MOMENTS, "--format", "json"]
    if pipe:
        run("sh", "-c", f"cat {shlex.quote(str(path))} | {shlex.join(command)}")
    else:
        run(*command, path)


@contextmanager
def source(path: Path, pipe: bool) -> Iterator[str]:
    """The name of the file, or of a pipe that carries it."""
    if not pipe:
        yield str(path)
        return
    with subprocess.Popen(["cat", path], stdout=subprocess.PIPE) as cat:
        assert cat.stdout
        yield f"/dev/fd/{cat.stdout.fileno()}"


def shapes(setup: Bench, rng: np.random.Generator, frame: pl.DataFrame) -> None:
    plain, quoted, wide = (setup.folder / f"{name}.csv" for name in ("plain", "quoted", "wide"))
    frame.write_csv(plain)
    frame.write_csv(quoted, quote_style="always")
    names = [f"c{i}" for i in range(200)]
    pl.DataFrame(np.round(rng.normal(50, 10, (len(frame) // 25, 200)), 3), schema=names).write_csv(wide)
    rows = []
    for name, path, columns, pipe in [("plain", plain, NUMBERS, False), ("every cell quoted", quoted, NUMBERS, False),
                                      ("200 columns", wide, names, False), ("a pipe", plain, NUMBERS, True)]:
        ours = best_seconds(partial(with_shoal, setup, path, columns, pipe))
        peers = [best_seconds(partial(tool, path, columns, pipe)) for tool in (with_duckdb, with_polars)]
        rows.append([name, f"{path.stat().st_size / 1e6:.0f}", *(f"{t:.3f}" for t in (ours, *peers)),
                     f"{min(peers) / ours:.1f}"])
    table(f"Statistics ({MOMENTS}) of CSV, in seconds",
          ["input", "MB", "Shoal", "DuckDB", "Polars", "times the faster peer"], rows)


def early_answers(setup: Bench, frame: pl.DataFrame, seeds: int = 200) -> None:
    path, rows = setup.folder / "large.csv", []
    large = pl.concat([frame] * 8)
    truth = float(large["so2"].to_numpy().mean())
    for name in ("shuffled", "sorted"):
        (large.sort("so2") if name == "sorted" else large).write_csv(path)
        exact = [setup.shoal, "stats", path, "--columns", "so2", "--stats", "mean", "--format", "json"]
        early = [*exact, "--until-error", "5%"]
        entries = [json.loads(run(*early, "--seed", seed))["stats"][0] for seed in range(seeds)]
        intervals = [entry["intervals"]["mean"] for entry in entries if "intervals" in entry]
        rows.append([name, f"{path.stat().st_size / 1e6:.0f}",
                     *(f"{1000 * best_seconds(partial(run, *command)):.1f}" for command in (exact, early)),
                     f"{max(abs(entry['mean'] / truth - 1) for entry in entries):.1%}",
                     f"{sum(low <= truth <= high for low, high in intervals)} of {len(intervals)}"])
    table(f"The mean of a lognormal column with --until-error 5%, over {seeds} seeds",
          ["rows", "MB", "exact pass, ms", "early answer, ms", "worst error", "intervals that cover"], rows)


def memory(setup: Bench, frame: pl.DataFrame) -> None:
    path = setup.folder / "body.csv"
    frame.write_csv(path, include_header=False)
    rows = []
    for stats, gigabytes in (("count,missing,mean,std,min,max,p50,p99", 5), ("all", 1)):
        copies = max(round(gigabytes * 1e9 * setup.size / path.stat().st_size), 1)
        feed = f"echo {','.join(frame.columns)}; cat {shlex.join([str(path)] * copies)}"
        peak = peak_megabytes("sh", "-c", f"({feed}) | {shlex.quote(setup.shoal)} stats --stats {stats}")
        rows.append([stats, f"{copies * path.stat().st_size / 1e9:.2f}", f"{peak:.0f}"])
    table("Peak memory of statistics on a long pipe", ["statistics", "GB", "peak MB"], rows)


def main() -> None:
    with bench(__doc__) as setup:
        rng = np.random.default_rng(setup.seed)
        frame = readings(rng, int(2e6 * setup.size))
        shapes(setup, rng, frame)
        early_answers(setup, frame)
        memory(setup, frame)


if __name__ == "__main__":
    main()
