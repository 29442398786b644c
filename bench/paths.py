"""Every command through every way in, at several sizes, and with each costly option."""

import shlex
from collections.abc import Iterable
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl
from feeds import mixture
from harness import Bench, bench, best_by_turns, peak_megabytes, run, table

JOBS = {
    "affinity": "cluster",
    "k-means": "cluster --method kmeans -k 10",
    "spectral": "cluster --method spectral -k 10",
    "partition": "partition -k 10 --nodes 4 --out nodes --overwrite",
    "assign": "assign model",
    "stats": "stats",
    "sample": "sample --size 1000 --seed 1",
}
API_OPTIONS = {"affinity": "", "k-means": "method=kmeans k=10", "spectral": "method=spectral k=10",
               "stats": "method=stats", "sample": "method=sample size=1000"}
# These two solve an eigenproblem for every batch, so they get a tenth of the rows.
SLOW = ("spectral", "partition")


def write_forms(setup: Bench, rows: int, width: int, all_forms: bool = False) -> Path:
    """Gives the CSV file; its other forms stand beside it."""
    path = setup.folder / f"{rows}x{width}.csv"
    if not path.exists():
        points = mixture(rows, width, 10, 12, setup.seed)[0]
        frame = pl.DataFrame(points, schema=[f"x{column}" for column in range(width)])
        frame.write_csv(path)
        if all_forms:
            frame.write_ndjson(path.with_suffix(".jsonl"))
            np.save(path.with_suffix(".npy"), points)
            run("gzip", "-k1", path)
            run("zstd", "-q", path)
        run(setup.shoal, "cluster", path, "--save", path.with_suffix(".model"))
    return path


def milliseconds(setup: Bench, job: str, path: Path, forms: Iterable[str] = ("{job} {file}",)) -> list[str]:
    """The time of each form, less that of an empty shell."""
    command = shlex.quote(setup.shoal) + " " + JOBS[job].replace("model", path.with_suffix(".model").name)
    scripts = [f"cd {shlex.quote(str(setup.folder))}; {form.format(job=command, file=path.name, stem=path.stem)} >/dev/null"
               for form in forms]
    rounds = 20 if path.stat().st_size < 1e6 else 5
    shell, *times = best_by_turns([partial(run, "sh", "-c", script) for script in (":", *scripts)], rounds)
    return [f"{(seconds - shell) * 1000:,.{1 if seconds < 0.02 else 0}f}" for seconds in times]


def through_api(setup: Bench, job: str, path: Path, width: int) -> str:
    if job not in API_OPTIONS:
        return "-"
    program = Path(setup.shoal).with_name("bench_api")
    return f"{min(float(run(program, path.with_suffix('.npy'), width, *API_OPTIONS[job].split())) for _ in range(3)) * 1000:,.0f}"


def main() -> None:
    with bench(__doc__) as setup:
        usual = int(1e6 * setup.size)
        rows = {job: usual // 10 if job in SLOW else usual for job in JOBS}
        files = {job: write_forms(setup, rows[job], 6, all_forms=True) for job in JOBS}
        ways = {"file": "{job} {file}", "pipe": "cat {file} | {job}", "gzip": "{job} {file}.gz", "zstd": "{job} {file}.zst",
                "JSON Lines": "{job} {stem}.jsonl", ".npy": "{job} {stem}.npy"}
        table("Ways in, in milliseconds (6 columns)", ["Job", "Rows", *ways, "C API"], (
            [job, f"{rows[job]:,}", *milliseconds(setup, job, files[job], ways.values()),
             through_api(setup, job, files[job], 6)] for job in JOBS))

        options = {"plain": "{job} {file}", "`--labels`": "{job} {file} --labels labels.csv",
                   "`--checkpoint`": "rm -f state; {job} {file} --checkpoint state", "`--serve`": "{job} {file} --serve 0",
                   "AVX2": "SHOAL_SIMD=avx2 {job} {file}", "one thread": "{job} {file} --threads 1"}
        absent = {"assign": ("`--labels`", "`--checkpoint`", "`--serve`"), "stats": ("`--labels`",), "sample": ("`--labels`",)}

        def with_options(job: str) -> list[str]:
            forms = {name: form for name, form in options.items() if name not in absent.get(job, ())}
            times = dict(zip(forms, milliseconds(setup, job, files[job], forms.values())))
            return [job, *(times.get(name, "-") for name in options)]

        table("Options, in milliseconds (the same CSV files)", ["Job", *options], map(with_options, JOBS))

        def sizes(job: str) -> list[str]:
            shapes = [write_forms(setup, *shape) for shape in ((100, 6), (rows[job], 6), (rows[job] * 10, 6), (rows[job] // 10, 200))]
            words = JOBS[job].replace("model", str(shapes[2].with_suffix(".model"))).replace("out nodes", f"out {setup.folder}/nodes")
            peak = peak_megabytes("sh", "-c", f'exec "$0" {words} "$1" >/dev/null', setup.shoal, shapes[2])
            return [job, *(milliseconds(setup, job, path)[0] for path in shapes), f"{peak:.0f} MB"]

        table("Sizes, in milliseconds (CSV)", ["Job", "100 rows", "The rows above", "Ten times as many", "A tenth, with 200 columns",
                                               "Peak memory at ten times"], map(sizes, JOBS))


if __name__ == "__main__":
    main()
