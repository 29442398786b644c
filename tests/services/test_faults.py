"""Five jobs run at once while processes are killed and the network is cut. FAULTS and FAULT_SEED
say how often and in what order."""

import os
import random
import sys
import threading
import time
from collections import Counter

from amqp import Client
from support import HEADER, SITES, Case, Process
from test_agreement import SAMPLE, STATS

FAULTS, SEED = int(os.environ.get("FAULTS", 16)), int(os.environ.get("FAULT_SEED", 1))
WEIGHTS = {"site": 14, "coordinator": 10, "reset": 7, "silence": 2, "Redis": 5, "broker": 2}
CLUSTER = "cluster --method kmeans -k 6"


class Faults(Case):
    def start_job(self, job: str, count: int, *more: object) -> list[Process]:
        """One site of each job has no checkpoint, and reads its file again after a crash."""
        self.job += "+"
        common = ["--broker", self.network.url, "--report-every", "200ms"]
        coordinators = [self.coordinator(job, "--every", "1s", *common, *more) for _ in range(count)]
        common += [str(word) for word in more[:2] if count > 1]
        for name in SITES:
            saving = ["--checkpoint", f"{self.job} {name}", "--checkpoint-every", "300ms"] * (name != "south")
            self.sites.append(self.site(job, name, f"growing-{name}.csv", "--follow", *common, *saving))
        self.coordinators += coordinators
        return coordinators

    def start_queue_job(self) -> Process:
        self.job += "+"
        with Client(self.broker.port) as sensor:
            sensor.declare(self.job)
        common = ["--broker", self.network.url, "--report-every", "200ms"]
        reading = ["--queue", self.job, "--queue-header", HEADER.strip(), "--checkpoint-every", "300ms"]
        self.sites += [self.site(STATS, name, *common, *reading, "--checkpoint", f"queue {name}") for name in SITES]
        self.coordinators.append(self.coordinator(STATS, "--every", "1s", *common))
        return self.coordinators[-1]

    def publish(self, rows: list[str]) -> None:
        with Client(self.broker.port) as sensor:
            sensor.publish(self.job, ["".join(rows[at : at + 20]).encode() for at in range(0, len(rows), 20)])

    def grow(self, name: str) -> None:
        lines, done = self.lines_of(name), 1
        while done < len(lines) and not self.over.is_set():
            step = round((len(lines) - 1) * self.progress) + 1
            with open(self.folder / f"growing-{name}.csv", "a") as file:
                file.writelines(lines[done : min(step, done + 100)])
            done = max(done, min(step, done + 100))
            time.sleep(0.02)

    def strike(self, kind: str, draw: random.Random) -> None:
        if kind in ("site", "coordinator"):
            process = draw.choice(self.sites if kind == "site" else self.coordinators)
            self.assertIsNone(process.child.poll(), process.err.read_text())
            process.kill()
            time.sleep(draw.random() * 0.3)
            process.again()
        elif kind == "reset":
            draw.choice([self.network, self.network, self.redis_network]).cut(draw.random())
        elif kind == "silence":
            self.network.strand()
            time.sleep(1 + draw.random() * 2)
            if draw.random() < 0.8:
                self.network.cut()
        else:
            service = self.broker if kind == "broker" else self.store
            service.kill()
            service.start()
            service.wait()
            time.sleep(draw.random() * 3 if kind == "broker" else 0)

    def test_no_row_is_lost_or_counted_twice(self) -> None:
        draw = random.Random(SEED)
        files = self.write_feeds(FAULTS * 300, seed=SEED)
        self.store = self.redis("--save", "1 1")
        self.network, self.redis_network = self.proxy(self.broker.port), self.proxy(self.store.port)
        self.sites: list[Process] = []
        self.coordinators: list[Process] = []
        self.progress, self.over = 0.01, threading.Event()
        for name in SITES:
            (self.folder / f"growing-{name}.csv").write_text(HEADER)
            writer = threading.Thread(target=self.grow, args=[name])
            writer.start()
            self.addCleanup(writer.join)
        self.addCleanup(self.over.set)

        (stats,) = self.start_job(STATS, 1)
        (cluster,) = self.start_job(CLUSTER, 1, "--checkpoint", "clusters", "--save", "across.model")
        samples = self.start_job(SAMPLE, 1, "--checkpoint", "sample", "--checkpoint-every", "500ms")
        samples += self.start_job(SAMPLE, 2, "--redis", f"redis://127.0.0.1:{self.redis_network.port}")
        queued, sent = self.start_queue_job(), 0
        rows = [row for name in SITES for row in self.lines_of(name)[1:]]
        kinds = [*WEIGHTS, *draw.choices(list(WEIGHTS), list(WEIGHTS.values()), k=FAULTS - len(WEIGHTS))]
        draw.shuffle(kinds)
        for number, kind in enumerate(kinds):
            self.progress = (number + 1) / FAULTS
            time.sleep(0.3 + draw.random())
            # RabbitMQ does not keep a transaction whole if it crashes during one.
            if kind == "broker" and sent:
                queued.wait_for("rows", sent)
            elif kind != "broker":
                self.publish(rows[sent : (sent := sent + len(rows) // FAULTS)])
                time.sleep(draw.random() * 0.02)
            self.strike(kind, draw)
        self.publish(rows[sent:])

        wanted = self.alone(STATS, *files)
        for coordinator in self.coordinators:
            coordinator.wait_for("rows", wanted["rows"])
        # Once before the sites' last, whole reports, and once after them.
        for sample in samples:
            self.assert_same_sample(sample.wait_for("rows", wanted["rows"]), self.alone(SAMPLE, *files))
        for process in self.sites + self.coordinators:
            process.stop()
        self.assert_same_stats(stats.result(), wanted)
        self.assert_same_stats(queued.result(), wanted)
        for sample in samples:
            self.assert_same_sample(sample.result(), self.alone(SAMPLE, *files))
        weight = sum(each["weight"] for each in cluster.result()["clusters"])
        self.assertAlmostEqual(weight, wanted["rows"], delta=1e-6 * weight)
        self.alone(CLUSTER, *files, "--save", "alone.model")
        self.assert_same_clusters("across.model", "alone.model", files)
        print(f"{wanted['rows']} rows a job came through {dict(Counter(kinds))}", file=sys.stderr)
