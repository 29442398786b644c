"""What the tests share: one broker, made-up feeds, and shoal's processes."""

import csv
import itertools
import json
import math
import os
import random
import signal
import subprocess
import tempfile
import unittest
from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from amqp import Client, Closed
from services import PATIENCE, ROOT, Broker, Proxy, Redis, wait_until

SHOAL = str(Path(os.environ.get("SHOAL", ROOT / "build" / "shoal")).resolve())
SITES = ("east", "north", "south")
HEADER = "x,y,kind\n"
Result = dict[str, Any]


def made_up_rows(seed: int, count: int, stretch: float = 1) -> list[str]:
    """Rows of six round clusters; `stretch` changes the unit of y."""
    draw = random.Random(seed)
    kinds = [draw.randrange(6) for _ in range(count)]
    return [f"{k % 3 * 12 + draw.gauss():.6f},{(k // 3 * 12 + draw.gauss()) * stretch:.6f},k{k}\n" for k in kinds]


def adjusted_rand(first: Sequence[object], second: Sequence[object]) -> float:
    def pairs(labels: Iterable[object]) -> int:
        return sum(math.comb(count, 2) for count in Counter(labels).values())

    both, ones, others = pairs(zip(first, second, strict=True)), pairs(first), pairs(second)
    expected = ones * others / math.comb(len(first), 2)
    return (both - expected) / ((ones + others) / 2 - expected)


def column(text: str, name: str) -> list[str]:
    return [row[name] for row in csv.DictReader(text.splitlines())]


class Process:
    """One shoal, whose output goes to files. `again` starts it anew."""

    def __init__(self, folder: Path, words: Sequence[object], environment: dict[str, str]) -> None:
        self.words, self.folder, self.environment = [SHOAL, *map(str, words)], folder, environment
        stem = Path(tempfile.mkdtemp(dir=folder))
        self.out, self.err = stem / "out", stem / "err"
        self.again()

    def again(self) -> None:
        with open(self.out, "wb") as out, open(self.err, "ab") as err:
            self.child = subprocess.Popen(
                self.words, stdin=subprocess.PIPE, stdout=out, stderr=err, cwd=self.folder, env=self.environment
            )

    def feed(self, lines: Iterable[str]) -> None:
        assert self.child.stdin
        self.child.stdin.write("".join(lines).encode())
        self.child.stdin.flush()

    def end_input(self) -> None:
        assert self.child.stdin
        with suppress(BrokenPipeError):
            self.child.stdin.close()

    def kill(self) -> None:
        self.child.kill()
        self.child.wait()
        self.end_input()

    def stop(self) -> str:
        self.child.send_signal(signal.SIGTERM)
        self.child.wait(PATIENCE)
        return self.finish()

    def finish(self, status: int = 0) -> str:
        """Waits for it, and gives its standard output, or standard error if it is meant to fail."""
        self.end_input()
        with suppress(subprocess.TimeoutExpired):
            self.child.wait(PATIENCE)
        assert self.child.returncode == status, f"{self.words} gave {self.child.returncode}: {self.err.read_text()}"
        return (self.err if status else self.out).read_text()

    def results(self) -> list[Result]:
        return [json.loads(line) for line in self.out.read_text().split("\n")[:-1]]

    def result(self) -> Result:
        self.finish()
        return self.results()[-1]

    def latest(self) -> Result:
        assert self.child.poll() is None, f"{self.words} has ended: {self.err.read_text()}"
        return (self.results() or [{}])[-1]

    def wait_for(self, field: str, value: object) -> Result:
        try:
            wait_until(lambda: self.latest().get(field) == value, f"{field} = {value}")
        except TimeoutError as late:
            raise AssertionError(f"{late}, not {self.latest().get(field)}: {self.err.read_text()}") from None
        return self.latest()


class Case(unittest.TestCase):
    broker: Broker
    certificate: Path
    secure_port: int
    numbers = itertools.count()

    def setUp(self) -> None:
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)
        self.job = f"job {next(self.numbers)}"
        self.environment = {name: value for name, value in os.environ.items() if not name.startswith("SHOAL_")}

    def start(self, *words: object) -> Process:
        process = Process(self.folder, words, self.environment | {"SHOAL_BROKER": self.broker.url})
        self.addCleanup(process.kill)
        return process

    def site(self, job: str, name: str, *more: object) -> Process:
        return self.start("site", *job.split(), "--job", self.job, "--id", name, "--threads", 1, *more)

    def coordinator(self, job: str, *more: object) -> Process:
        every = ["--format", "jsonl", "--every", "100ms"]
        return self.start("coordinator", *job.split(), "--job", self.job, *every, *more)

    def alone(self, job: str, *more: object) -> Result:
        return self.start(*job.split(), "--format", "json", *more).result()

    def write_feeds(self, rows: int, stretch: float = 1, seed: int = 0) -> list[str]:
        for number, name in enumerate(SITES):
            lines = made_up_rows(seed + number, rows + 777 * number, stretch)
            (self.folder / f"{name}.csv").write_text(HEADER + "".join(lines))
        return [f"{name}.csv" for name in SITES]

    def lines_of(self, name: str) -> list[str]:
        return (self.folder / f"{name}.csv").read_text().splitlines(keepends=True)

    def run_sites(self, job: str, *more: object, names: Sequence[str] = SITES) -> None:
        for site in [self.site(job, name, f"{name}.csv", *more) for name in names]:
            site.finish()

    def proxy(self, target: int) -> Proxy:
        proxy = Proxy(target)
        self.addCleanup(proxy.close)
        return proxy

    def redis(self, *settings: str) -> Redis:
        redis = Redis(self.folder / "redis", *settings)
        self.addCleanup(redis.kill)
        redis.start()
        redis.wait()
        return redis

    def consumers(self, queue: str) -> int:
        with suppress(Closed), Client(self.broker.port) as client:
            return client.declare(queue, passive=True)[1]
        return 0

    def wait_for_coordinators(self, count: int = 1) -> None:
        wait_until(lambda: self.consumers(f"shoal/{self.job}/reports") == count, "the coordinators")

    def assert_same_stats(self, found: Result, wanted: Result) -> None:
        self.assertEqual((found["rows"], found["skipped"]), (wanted["rows"], wanted["skipped"]))
        for ours, theirs in zip(found["stats"], wanted["stats"], strict=True):
            for name, value in theirs.items():
                if name in ("mean", "std", "sum"):
                    self.assertAlmostEqual(ours[name], value, delta=1e-10 * (1 + abs(value)))
                else:
                    self.assertEqual(ours[name], value, name)

    def assert_same_sample(self, found: Result, wanted: Result) -> None:
        self.assertTrue(wanted["sample"])
        for field in ("rows", "sample", "strata"):
            self.assertEqual(found.get(field), wanted.get(field), field)

    def assert_same_clusters(self, found: str, wanted: str, files: Sequence[str]) -> None:
        """Takes two saved models."""
        labels = [column(self.start("assign", model, *files).finish(), "cluster") for model in (found, wanted)]
        self.assertGreater(len(set(labels[1])), 1)
        self.assertGreaterEqual(adjusted_rand(*labels), 0.99)
