"""What a coordinator costs for 100 real and 10,000 simulated sites, and how sampling coordinators share work.

It starts a private RabbitMQ and Redis on loopback, and needs bench_distributed beside the command.
"""

import itertools
import json
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, suppress
from dataclasses import dataclass
from pathlib import Path

from harness import ROOT, Bench, bench, run, table

sys.path.append(str(ROOT / "tests" / "services"))

from amqp import Client, Closed  # noqa: E402
from services import Broker, Proxy, Redis, wait_until  # noqa: E402

REGIONS, ROUNDS, ROUND_ROWS, SITE_ROWS = 10, 2, 500, 20_000


@dataclass
class Job:
    command: str
    options: str  # the same, for the library


JOBS = [
    Job("cluster", "method=affinity"),
    Job("cluster --method kmeans -k 6", "method=kmeans k=6"),
    Job("stats", "method=stats"),
]
SAMPLE = Job("sample --size 100", "method=sample size=100")


class Coordinator:
    def __init__(self, rig: "Rig", job: Job, name: str, sites: int, *more: str, url: str = "") -> None:
        self.usage = rig.setup.folder / f"usage-{next(rig.numbers)}"
        words = ["/usr/bin/time", "-f", "%U %S %M", "-o", str(self.usage), rig.setup.shoal, "coordinator"]
        words += [*job.command.split(), "--job", name, "--sites", str(sites), "--broker", url or rig.broker.url]
        self.process = subprocess.Popen([*words, "--format", "json", "--quiet", *more], stdout=subprocess.PIPE)
        self.seconds = self.megabytes = 0.0

    def finish(self) -> int:
        """Gives its rows."""
        output, _ = self.process.communicate(timeout=600)
        user, system, kilobytes = map(float, self.usage.read_text().split())
        self.seconds, self.megabytes = user + system, kilobytes / 1024
        return int(json.loads(output)["rows"])


class Rig:
    def __init__(self, setup: Bench, stack: ExitStack) -> None:
        self.setup, self.numbers = setup, itertools.count()
        self.broker, self.redis = Broker(setup.folder / "broker"), Redis(setup.folder / "redis", "--save", "")
        for service in (self.broker, self.redis):
            stack.callback(service.kill)
            service.start()
            service.wait()

    def await_coordinators(self, name: str, count: int) -> None:
        def listen() -> bool:
            with suppress(Closed), Client(self.broker.port) as client:
                return bool(client.declare(f"shoal/{name}/reports", passive=True)[1] == count)
            return False

        wait_until(listen, "the coordinators")

    def simulate(self, job: Job, name: str, first: int, sites: int, rounds: int) -> subprocess.Popen[bytes]:
        """Its reports are ready, and closing its standard input sends them."""
        player = Path(self.setup.shoal).with_name("bench_distributed")
        words = [player, self.broker.url, name, first, sites, rounds, *job.options.split(), "threads=1"]
        process = subprocess.Popen(list(map(str, words)), stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        assert process.stdout and process.stdout.readline()
        return process

    def real_site(self, job: Job, name: str, number: int) -> subprocess.Popen[bytes]:
        words = [self.setup.shoal, "site", *job.command.split(), str(self.setup.folder / f"feed-{number % 10}.csv")]
        words += ["--broker", self.broker.url, "--job", name, "--id", str(number), "--threads", "1", "--quiet"]
        return subprocess.Popen(words)


def release(processes: Sequence[subprocess.Popen[bytes]]) -> None:
    for process in processes:
        if process.stdin:
            process.stdin.close()
    assert all(process.wait() == 0 for process in processes)


def cost(rig: Rig, job: Job, sites: int, real: bool, flat: bool) -> list[object]:
    """A real site sends one report, and a simulated one ROUNDS; the figures are for one round."""
    top = f"job {next(rig.numbers)}"
    names = [top] if flat else [f"{top} {region}" for region in range(REGIONS)]
    share, rounds = sites // len(names), 1 if real else ROUNDS
    with closing(Proxy(rig.broker.port)) as proxy:
        root = Coordinator(rig, job, top, sites if flat else REGIONS, url=proxy.url)
        regions = [Coordinator(rig, job, name, share, "--parent", top, "--id", name) for name in names if not flat]
        for name in {top, *names}:
            rig.await_coordinators(name, 1)
        if real:
            release([rig.real_site(job, names[number // share], number) for number in range(sites)])
        else:
            release([rig.simulate(job, name, at * share, share, rounds) for at, name in enumerate(names)])
        for region in regions:
            region.finish()
        assert root.finish() == sites * (SITE_ROWS if real else rounds * ROUND_ROWS)
        costs = [f"{root.seconds / rounds:.2f}", f"{root.megabytes:.0f}", f"{proxy.bytes / rounds / 1000:,.0f}"]
    busiest = max(regions, key=lambda region: region.seconds, default=None)
    below = [f"{busiest.seconds / rounds:.2f}", f"{busiest.megabytes:.0f}"] if busiest else ["", ""]
    return [f"`{job.command}`", f"{sites:,} {'real' if real else 'simulated'}", 2 if flat else 3, *costs, *below]


def throughput(rig: Rig, sites: int, rounds: int) -> Iterator[list[object]]:
    for count in range(1, 6):
        name = f"job {next(rig.numbers)}"
        coordinators = [Coordinator(rig, SAMPLE, name, sites, "--redis", rig.redis.url) for _ in range(count)]
        player = rig.simulate(SAMPLE, name, 0, sites, rounds)
        rig.await_coordinators(name, count)
        start = time.perf_counter()
        release([player])
        assert {coordinator.finish() for coordinator in coordinators} == {sites * rounds * ROUND_ROWS}
        rate = sites * rounds / (time.perf_counter() - start)
        yield [count, f"{rate:,.0f}", f"{rate * 101:,.0f}", f"{max(each.seconds for each in coordinators):.2f}"]


def main() -> None:
    with bench(__doc__) as setup, ExitStack() as stack:
        rig = Rig(setup, stack)
        for number in range(10):
            rows = run(setup.shoal, "generate", "blobs", "--rows", 10 * SITE_ROWS, "--seed", setup.seed).splitlines()
            (setup.folder / f"feed-{number}.csv").write_text("\n".join([rows[0], *rows[1 + number :: 10], ""]))
        counts = [(REGIONS * max(round(full * setup.size / REGIONS), 1), full == 100) for full in (100, 10_000)]
        table(
            "A coordinator's cost for one epoch, in which every site reports once",
            ["Job", "Sites", "Levels", "Root CPU s", "Root MB", "Root kB moved", "Region CPU s", "Region MB"],
            (cost(rig, job, sites, real, flat) for sites, real in counts for job in JOBS for flat in (True, False)),
        )
        table(
            "Sampling coordinators that share one Redis, fed whole reports of `sample --size 100`",
            ["Coordinators", "Reports a second", "Candidates a second", "Busiest one's CPU s"],
            throughput(rig, max(round(200 * setup.size), 1), 20),
        )


main()
