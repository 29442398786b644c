"""Sampling coordinators that share one sample."""

from services import wait_until
from support import SITES, Case
from test_agreement import SAMPLE
from test_membership import BRISK


class Sharing(Case):
    def test_every_coordinator_gives_the_one_sample(self) -> None:
        files = self.write_feeds(15_000)
        shared = ("--redis", self.redis().url)
        # The last comes in pieces, which reach different coordinators.
        for job in (SAMPLE, SAMPLE + " --by kind", "sample --size 12000 --seed 2"):
            with self.subTest(job):
                coordinators = [self.coordinator(job, "--sites", 3, *shared) for _ in range(3)]
                self.wait_for_coordinators(3)
                self.run_sites(job, *shared)
                wanted = self.alone(job, *files)
                for coordinator in coordinators:
                    self.assert_same_sample(coordinator.result(), wanted)

    def test_lost_contents_are_rebuilt(self) -> None:
        files = self.write_feeds(3000)
        redis = self.redis()
        shared = ("--redis", redis.url)
        coordinators = [self.coordinator(SAMPLE, *shared) for _ in range(2)]
        self.wait_for_coordinators(2)
        live = self.site(SAMPLE, "south", *shared, *BRISK)
        lines = self.lines_of("south")
        live.feed(lines[:1001])
        coordinators[0].wait_for("rows", 1000)
        redis.ask("SAVE")
        self.run_sites(SAMPLE, names=SITES[:2])
        live.feed(lines[1001:])
        wanted = self.alone(SAMPLE, *files)

        def go_back_in_time() -> None:
            redis.kill()
            redis.start()

        def evict() -> None:
            self.assertEqual(redis.ask("DEL", redis.ask("KEYS", "*:sample")), "1")

        for rebuilds, lose in enumerate((lambda: None, go_back_in_time, lambda: redis.ask("FLUSHALL"), evict)):
            lose()
            for coordinator in coordinators:
                coordinator.wait_for("rebuilds", rebuilds)
                self.assert_same_sample(coordinator.wait_for("rows", wanted["rows"]), wanted)

    def test_coordinators_with_and_without_redis_do_not_mix(self) -> None:
        shared = ("--redis", self.redis().url)
        for first, second, word in ((shared, (), "with"), ((), shared, "without")):
            self.job += "+"
            self.coordinator(SAMPLE, *first)
            self.wait_for_coordinators()
            message = self.coordinator(SAMPLE, *second, "--broker-timeout", "2s").finish(1)
            self.assertIn(f"has a coordinator {word} --redis", message)

    def test_a_password_comes_from_the_environment(self) -> None:
        self.write_feeds(100)
        shared = ("--redis", self.redis("--requirepass", "right").url)
        self.environment["SHOAL_REDIS_PASSWORD"] = "sesame"
        message = self.coordinator(SAMPLE, *shared).finish(1)
        self.assertIn("refused the login", message)
        self.assertNotIn("sesame", message)
        self.environment["SHOAL_REDIS_PASSWORD"] = "right"
        coordinator = self.coordinator(SAMPLE, "--sites", 1, *shared)
        self.run_sites(SAMPLE, names=["east"])
        self.assertEqual(coordinator.result()["rows"], 100)

    def test_a_site_reads_the_round(self) -> None:
        self.write_feeds(3000)
        redis = self.redis()
        proxy = self.proxy(redis.port)
        coordinator = self.coordinator(SAMPLE, "--redis", redis.url)
        site = self.site(SAMPLE, "east", "--redis", f"redis://127.0.0.1:{proxy.port}", *BRISK)
        for end in (1000, 2000, 3000):
            site.feed(self.lines_of("east")[end - 999 if end > 1000 else 0 : end + 1])
            found = coordinator.wait_for("rows", end)
        wait_until(lambda: proxy.bytes, "the site to ask Redis")
        self.assertEqual(len(found["sample"]), 40)
        (self.folder / "north.csv").write_text(self.lines_of("east")[0])
        self.assert_same_sample(found, self.alone(SAMPLE, "east.csv", "north.csv"))
