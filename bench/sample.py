"""Times `shoal sample` against shuf, DuckDB and `wc -l`, and measures its memory."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import duckdb
import numpy as np
import polars as pl
from harness import Bench, bench, best_seconds, peak_megabytes, run, table

SIZE = 10_000


def write_readings(context: Bench, rows: int) -> Path:
    rng = np.random.default_rng(context.seed)
    columns = {
        "time": 1_450_000_000 + np.arange(rows),
        "station": rng.integers(0, 50, rows),
        **{name: rng.gamma(4, 10, rows).round(2) for name in ("o3", "no2", "so2", "co", "pm10", "pm25")},
    }
    path = context.folder / f"{rows}.csv"
    pl.DataFrame(columns).write_csv(path)
    return path


def duckdb_sample(path: Path) -> object:
    query = f"select * from read_csv(?, all_varchar = true) using sample reservoir({SIZE} rows)"
    return duckdb.execute(query, [str(path)]).fetchall()


def against_peers(context: Bench, inputs: dict[int, Path]) -> None:
    lines = []
    for rows, path in inputs.items():
        actions: list[Callable[[], object]] = [
            partial(run, context.shoal, "sample", path, "--size", SIZE),
            partial(run, "shuf", "-n", SIZE, path),
            partial(duckdb_sample, path),
            partial(run, "wc", "-l", path),
        ]
        seconds = [best_seconds(action) for action in actions]
        shoal, shuf, duck, wc = seconds
        times = [f"{1000 * each:.1f}" for each in seconds]
        lines.append([f"{rows:,}", *times, f"{min(shuf, duck) / shoal:.1f}", f"{shoal / wc:.2f}"])
    header = ["Rows", "Shoal (ms)", "shuf (ms)", "DuckDB (ms)", "wc -l (ms)", "Faster peer / Shoal", "Shoal / wc -l"]
    table(f"A sample of {SIZE:,} rows", header, lines)


def by_mode(context: Bench, inputs: dict[int, Path]) -> None:
    short, long = sorted(inputs)[-2:]
    modes = [
        f"--size {SIZE}",
        f"--size {SIZE} --weight o3",
        f"--size {SIZE // 50} --by station",
        f"--size 100 --window {max(short // 2, 1)}",
        "--rate 0.001",
    ]
    lines = []
    for mode in modes:
        commands = [[context.shoal, "sample", inputs[rows], *mode.split()] for rows in (short, long)]
        speed = long / best_seconds(partial(run, *commands[1])) / 1e6
        lines.append([f"`{mode}`", f"{speed:.1f}", *(f"{peak_megabytes(*each):.0f}" for each in commands)])
    header = ["Options", "Million rows a second", f"Peak MB, {short:,} rows", f"Peak MB, {long:,} rows"]
    table("Kinds of sample", header, lines)


def main() -> None:
    with bench(__doc__) as context:
        lengths = [max(int(rows * context.size), 1) for rows in (20_000, 800_000, 8_000_000)]
        inputs = {rows: write_readings(context, rows) for rows in lengths}
        against_peers(context, inputs)
        by_mode(context, inputs)


if __name__ == "__main__":
    main()
