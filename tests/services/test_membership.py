"""Sites and coordinators that come, go, crash and are refused."""

import os
import signal

from amqp import Client
from services import wait_until
from support import HEADER, SITES, Case, made_up_rows
from test_agreement import SAMPLE, STATS

BRISK = ("--report-every", "100ms")


class Order(Case):
    def test_a_coordinator_may_start_last_and_crash_without_a_checkpoint(self) -> None:
        files = self.write_feeds(2000)
        wanted = self.alone(STATS, *files)
        self.run_sites(STATS, names=SITES[:2])
        coordinator = self.coordinator(STATS, "--sites", 3)
        coordinator.wait_for("rows", 4777)
        coordinator.kill()
        self.run_sites(STATS, names=SITES[2:])
        coordinator.again()
        self.assert_same_stats(coordinator.result(), wanted)

    def test_a_checkpoint_lets_the_broker_forget(self) -> None:
        files = self.write_feeds(2000)
        coordinator = self.coordinator(SAMPLE, "--sites", 3, "--checkpoint", "state")
        self.wait_for_coordinators()
        self.run_sites(SAMPLE, names=SITES[:2])
        coordinator.stop()
        with Client(self.broker.port) as client:
            self.assertEqual(client.drain(f"shoal/{self.job}/reports"), [])
        coordinator.again()
        self.run_sites(SAMPLE, names=SITES[2:])
        self.assert_same_sample(coordinator.result(), self.alone(SAMPLE, *files))

    def test_a_name_is_free_after_its_job_and_after_fresh(self) -> None:
        self.write_feeds(3000)
        self.run_sites(STATS, names=SITES[:2])
        for seed, more in ((10, "--fresh"), (20, "--quiet")):
            files = self.write_feeds(1000, seed=seed)
            coordinator = self.coordinator(STATS, "--sites", 2, more)
            self.wait_for_coordinators()
            self.run_sites(STATS, names=SITES[1:])
            self.assert_same_stats(coordinator.result(), self.alone(STATS, *files[1:]))

    def test_a_later_run_replaces_what_nobody_took(self) -> None:
        for rows, seed in ((3000, 0), (1000, 10)):
            files = self.write_feeds(rows, seed=seed)
            self.run_sites(SAMPLE)
        self.assert_same_sample(self.coordinator(SAMPLE, "--sites", 3).result(), self.alone(SAMPLE, *files))


class Absence(Case):
    def test_a_silent_site_is_named_and_counts_when_it_returns(self) -> None:
        root, top = self.coordinator("stats"), self.job
        self.job += " below"
        coordinator = self.coordinator("stats", "--late-after", "5s", "--sites", 2, "--parent", top, "--id", "west")
        slow, other = self.site("stats", "slow", *BRISK), self.site("stats", "other", *BRISK)
        slow.feed([HEADER, *made_up_rows(1, 100)])
        coordinator.wait_for("rows", 100)
        slow.child.send_signal(signal.SIGSTOP)
        other.feed([HEADER, *made_up_rows(2, 50)])
        other.finish()
        found = coordinator.wait_for("late_sites", ["slow"])
        self.assertEqual([(site["rows"], site["state"]) for site in found["sites"]], [(50, "ended"), (100, "late")])
        root.wait_for("late_sites", ["west/slow"])
        slow.child.send_signal(signal.SIGCONT)
        slow.feed(made_up_rows(3, 7))
        slow.finish()
        self.assertEqual((coordinator.result()["rows"], coordinator.result()["late_sites"]), (157, []))

    def test_a_window_closes_without_a_site_that_lags(self) -> None:
        job = "stats --window 100 --tumble"
        waiting = ("--job", self.job, "--sites", 2, "--late-after", "1s", "--format", "jsonl")
        coordinator = self.start("coordinator", *job.split(), *waiting)
        self.site(job, "slow", *BRISK).feed([HEADER, *made_up_rows(1, 30)])
        self.site(job, "quick", *BRISK).feed([HEADER, *made_up_rows(2, 350)])
        coordinator.wait_for("rows", 330)
        windows = [(each["window"]["rows"], "slow" in each["late_sites"]) for each in coordinator.results()]
        self.assertEqual(windows, [(130, True), (100, True), (100, True)])

    def test_a_site_gets_its_id_back_from_its_dead_connection(self) -> None:
        self.write_feeds(1000)
        proxy = self.proxy(self.broker.port)
        coordinator = self.coordinator(STATS, "--sites", 1)
        site = self.site(STATS, "east", "--broker", proxy.url, *BRISK)
        site.feed(self.lines_of("east")[:501])
        coordinator.wait_for("rows", 500)
        proxy.strand()
        site.kill()
        site.again()
        wait_until(lambda: "an earlier connection still holds" in site.err.read_text(), "the site to wait")
        proxy.cut()
        site.feed(self.lines_of("east"))
        site.finish()
        self.assert_same_stats(coordinator.result(), self.alone(STATS, "east.csv"))

    def test_rows_of_a_pipe_outlive_a_site_without_a_checkpoint(self) -> None:
        coordinator = self.coordinator("stats", "--sites", 1)
        site = self.site("stats", "east", *BRISK)
        site.feed([HEADER, *made_up_rows(1, 500)])
        coordinator.wait_for("rows", 500)
        site.kill()
        site.again()
        site.feed([HEADER, *made_up_rows(2, 30)])
        site.finish()
        self.assertEqual([site["rows"] for site in coordinator.result()["sites"]], [500, 30])


class Refusals(Case):
    def test_other_options_columns_or_a_used_id(self) -> None:
        self.write_feeds(500)
        (self.folder / "odd.csv").write_text("x,z\n1,2\n3,4\n")
        coordinator = self.coordinator("stats", "--sites", 2)
        self.wait_for_coordinators()
        self.assertIn("its --by is kind", self.site("stats --by kind", "a", "east.csv").finish(1))
        self.run_sites("stats", names=["east"])
        self.assertIn("its column 2 is z, but this job's is y", self.site("stats", "b", "odd.csv").finish(1))
        self.assertIn("its id is in use", self.site("stats", "east", "south.csv").finish(1))
        live = self.site("stats", "north", *BRISK)
        live.feed(self.lines_of("north"))
        coordinator.wait_for("rows", 1777)
        self.assertIn("is in use by a running site", self.site("stats", "north", "south.csv").finish(1))
        self.assertIn("already has a coordinator", self.coordinator("stats").finish(1))
        live.finish()
        found = coordinator.result()
        self.assertEqual((found["rows"], [each["name"] for each in found["refused"]]), (1777, ["a", "b", "east"]))

    def test_foreign_and_damaged_messages_are_set_aside(self) -> None:
        files = self.write_feeds(500)
        queue = f"shoal/{self.job}/reports"
        self.run_sites(STATS, names=["east"])
        with Client(self.broker.port) as client:
            ((_, good),) = client.drain(queue)
            flipped = good[:-9] + bytes([good[-9] ^ 1]) + good[-8:]
            bad = [b"", b'{"hello": 1}', os.urandom(120_000), good[:-5], flipped]
            client.publish(queue, [*bad, good, good])
            coordinator = self.coordinator(STATS, "--sites", 3)
            self.run_sites(STATS, names=SITES[1:])
            self.assert_same_stats(coordinator.result(), self.alone(STATS, *files))
            self.assertEqual(coordinator.result()["set_aside"], len(bad))
            self.assertCountEqual([body for _, body in client.drain(f"shoal/{self.job}/rejected")], bad)

    def test_a_report_larger_than_the_brokers_limit(self) -> None:
        job = "sample --size 30000 --seed 1"
        files = self.write_feeds(40_000)
        coordinator = self.coordinator(job, "--sites", 3)
        self.run_sites(job)
        self.assert_same_sample(coordinator.result(), self.alone(job, *files))


class Logins(Case):
    def test_amqps_checks_the_brokers_certificate(self) -> None:
        self.write_feeds(100)
        secure = ["--broker", f"amqps://localhost:{self.secure_port}"]
        self.assertIn("cannot use the broker", self.site("stats", "east", "east.csv", *secure).finish(1))
        secure += ["--ca", str(self.certificate)]
        coordinator = self.coordinator("stats", "--sites", 1, *secure)
        self.run_sites("stats", *secure, names=["east"])
        self.assertEqual(coordinator.result()["rows"], 100)

    def test_a_wrong_password_fails_and_is_not_shown(self) -> None:
        in_url = self.coordinator("stats", "--broker", self.broker.url.replace("//", "//guest:sesame@"))
        self.environment["SHOAL_BROKER_PASSWORD"] = "sesame"
        for message in (in_url.finish(1), self.site("stats", "east").finish(1)):
            self.assertIn("ACCESS_REFUSED", message)
            self.assertNotIn("sesame", message)

    def test_a_timeout_ends_the_wait_for_a_broker(self) -> None:
        proxy = self.proxy(self.broker.port)
        proxy.cut(60)
        site = self.site("stats", "east", "--broker", proxy.url, "--broker-timeout", "300ms")
        self.assertIn(f"cannot use the broker at 127.0.0.1:{proxy.port}", site.finish(1))
