"""Rows from a queue, and rows to a queue for each node."""

import json
import random
import threading
import time
from collections import Counter, defaultdict

from amqp import Client
from services import wait_until
from support import HEADER, SITES, Case, made_up_rows
from test_agreement import STATS

PARTITION = "partition -k 6 --nodes 3"
CUTS = 80


class Queues(Case):
    def test_sites_share_a_queue_and_crash(self) -> None:
        rows = made_up_rows(1, 12_000)
        (self.folder / "all.csv").write_text(HEADER + "".join(rows))
        proxy = self.proxy(self.broker.port)
        coordinator = self.coordinator(STATS)
        reading = ("--queue", self.job, "--queue-header", HEADER.strip(), "--broker", proxy.url)
        often = ("--checkpoint-every", 333, "--report-every", "100ms")
        sites = [self.site(STATS, name, *reading, *often, "--checkpoint", name) for name in SITES]
        wait_until(lambda: self.consumers(self.job) == 3, "the sites")
        draw = random.Random(1)
        with Client(self.broker.port) as sensor:
            for start in range(0, len(rows), 500):
                bodies = [HEADER * (at % 20 == 0) + "".join(rows[at : at + 10]) for at in range(start, start + 500, 10)]
                sensor.publish(self.job, [body.rstrip().encode() for body in bodies])
                time.sleep(draw.random() * 0.2)
                if draw.random() < 0.2:
                    proxy.cut()
                else:
                    site = draw.choice(sites)
                    site.kill()
                    site.again()
        coordinator.wait_for("rows", len(rows))
        wait_until(lambda: self.consumers(self.job) == 3, "the sites")
        for site in sites:
            site.stop()
            site.words += ["--idle", "1s"]
            site.again()
        for site in sites:
            site.finish()
        coordinator.stop()
        self.assert_same_stats(coordinator.result(), self.alone(STATS, "all.csv"))
        self.assertTrue(all(site["rows"] for site in coordinator.result()["sites"]))

    def test_the_network_is_cut_while_messages_are_moved(self) -> None:
        proxy, draw = self.proxy(self.broker.port), random.Random(1)
        coordinator = self.coordinator("stats")
        reading = ("--queue", self.job, "--queue-header", "n", "--report-every", "100ms", "--broker", proxy.url)
        for name in SITES:
            self.site("stats", name, *reading, "--checkpoint", name)
        with Client(self.broker.port) as sensor:
            for turn in range(CUTS):
                wait_until(lambda: sensor.declare(self.job)[1] == len(SITES), "the sites")
                cutter = threading.Timer(draw.random() * 0.03, proxy.cut)
                cutter.start()
                for start in range(turn * 150, (turn + 1) * 150, 50):
                    sensor.publish(self.job, [b"%d" % number for number in range(start, start + 50)])
                cutter.join()
                time.sleep(0.05)
        found = coordinator.wait_for("rows", CUTS * 150)
        self.assertAlmostEqual(found["stats"][0]["mean"], (CUTS * 150 - 1) / 2)

    def test_json_rows_and_a_bad_one(self) -> None:
        with Client(self.broker.port) as sensor:
            sensor.declare(self.job)
            bodies = [json.dumps({"level": level}).encode() for level in range(100)]
            sensor.publish(self.job, [*bodies[:50], b'{"level": ', *bodies[50:]])
        coordinator = self.coordinator("stats", "--sites", 1)
        self.site("stats", "east", "--queue", self.job, "--checkpoint", "state", "--idle", "1s").finish()
        found = coordinator.result()
        self.assertEqual((found["rows"], found["bad_rows"], found["stats"][0]["mean"]), (100, 1, 49.5))

    def nodes_of_rows(self) -> list[tuple[str, int]]:
        """Each row with its node. A message that came twice must be the same, and counts once."""
        messages: dict[str, tuple[int, bytes]] = {}
        with Client(self.broker.port) as client:
            for node in range(3):
                for name, body in client.drain(f"{self.job}.{node}"):
                    self.assertEqual(messages.setdefault(name, (node, body)), (node, body))
                    self.assertTrue(body.startswith(b"x,y,kind,cluster\n"))
        return [
            (line.rpartition(",")[0] + "\n", node)
            for node, body in messages.values()
            for line in body.decode().splitlines()[1:]
        ]

    def test_sites_send_a_cluster_to_one_node(self) -> None:
        self.write_feeds(5000)
        coordinator = self.coordinator(PARTITION, "--sites", 3)
        self.wait_for_coordinators()
        self.run_sites(PARTITION, "--publish", self.job)
        placed = self.nodes_of_rows()
        self.assertEqual(coordinator.result()["rows"], len(placed))
        self.assertEqual(Counter(row for row, _ in placed), Counter(r for s in SITES for r in self.lines_of(s)[1:]))
        homes: dict[str, Counter[int]] = defaultdict(Counter)
        for row, node in placed:
            homes[row.split(",")[2]][node] += 1
        self.assertGreater(sum(max(nodes.values()) for nodes in homes.values()), 0.9 * len(placed))

    def test_a_crash_sends_no_row_to_two_nodes(self) -> None:
        lines = [HEADER, *made_up_rows(1, 9000)]
        saving = ("--checkpoint", "state", "--checkpoint-every", 700)
        process = self.start(*PARTITION.split(), "--publish", self.job, *saving, "--format", "jsonl", "--every", 100)
        for end in (2500, 6100):
            process.feed(lines[: end + 1])
            process.wait_for("rows", end)
            process.kill()
            process.again()
        for _ in range(2):
            process.feed(lines)
            process.finish()
            process.again()
        self.assertEqual(Counter(row for row, _ in self.nodes_of_rows()), Counter(lines[1:]))
