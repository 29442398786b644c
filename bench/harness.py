"""What the benchmarks share: their options, timing, peak memory, and Markdown tables."""

import argparse
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
ENOUGH_SECONDS = 3.0


@dataclass
class Bench:
    shoal: str
    size: float
    seed: int
    folder: Path


@contextmanager
def bench(description: str | None) -> Iterator[Bench]:
    """Reads the common options, and gives a scratch folder that is removed afterwards."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--shoal", default=str(ROOT / "build" / "shoal"))
    parser.add_argument("--size", type=float, default=1, help="multiplies the inputs' sizes")
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        yield Bench(str(Path(options.shoal).resolve()), options.size, options.seed, Path(folder))


def best_seconds(action: Callable[[], object], runs: int = 3) -> float:
    """The best of several runs; a slow action is not repeated."""
    times: list[float] = []
    while len(times) < runs and sum(times) < ENOUGH_SECONDS:
        start = time.perf_counter()
        action()
        times.append(time.perf_counter() - start)
    return min(times)


def best_by_turns(actions: Sequence[Callable[[], object]], rounds: int) -> list[float]:
    """The best time of each action. They take turns, so a busy spell of the machine slows them alike."""
    times = [[best_seconds(action, runs=1) for action in actions] for _ in range(rounds)]
    return [min(each) for each in zip(*times)]


def run(*command: object) -> str:
    """Runs a command that must succeed, and gives its standard output."""
    done = subprocess.run([str(word) for word in command], capture_output=True, text=True, check=False)
    if done.returncode:
        raise RuntimeError(f"{command} ended with status {done.returncode}: {done.stderr}")
    return done.stdout


def peak_megabytes(*command: object) -> float:
    """A command's peak resident memory. GNU time measures it, as a child would count Python's."""
    with tempfile.NamedTemporaryFile("r") as figure:
        run("/usr/bin/time", "-f", "%M", "-o", figure.name, *command)
        return int(figure.read()) / 1024


def table(title: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    print(f"\n### {title}\n\n| {' | '.join(header)} |\n|{'---|' * len(header)}")
    for row in rows:
        print(f"| {' | '.join(map(str, row))} |", flush=True)
