"""Across machines, each method gives what it gives in one process."""

from collections import Counter

from support import HEADER, SITES, Case, Result, adjusted_rand, column, made_up_rows

STATS = "stats --by kind --stats count,mean,std,min,max"
SAMPLE = "sample --size 40 --seed 5"


class Agreement(Case):
    def across(self, job: str, *more: object) -> Result:
        coordinator = self.coordinator(job, "--sites", 3, *more)
        self.run_sites(job)
        return coordinator.result()

    def test_stats(self) -> None:
        files = self.write_feeds(5000)
        for job in (STATS, STATS + " --window 2000"):
            with self.subTest(job):
                self.assert_same_stats(self.across(job), self.alone(job, *files))

    def test_each_tumbling_window_has_every_sites_rows(self) -> None:
        for number, name in enumerate(SITES):
            rows = (f"{at * (number + 1) + 50 * number},{row}" for at, row in enumerate(made_up_rows(number, 3000)))
            (self.folder / f"{name}.csv").write_text("t," + HEADER + "".join(rows))
        job = "stats --stats count,mean,min --time t --window 40s --tumble --format jsonl"
        alone = self.start(*job.split(), *(f"{name}.csv" for name in SITES))
        self.run_sites(job, names=SITES[:1])
        coordinator = self.start("coordinator", *job.split(), "--job", self.job, "--sites", 3)
        self.run_sites(job, names=SITES[1:])
        alone.finish()
        coordinator.finish()
        self.assertGreater(len(alone.results()), 200)
        for found, wanted in zip(coordinator.results(), alone.results(), strict=True):
            self.assertEqual(found["window"], wanted["window"])
            self.assert_same_stats(found, wanted)

    def test_a_site_without_rows_still_ends(self) -> None:
        self.write_feeds(1000)
        (self.folder / "east.csv").write_text("")
        (self.folder / "north.csv").write_text(HEADER)
        for job in ("stats", "cluster", SAMPLE):
            with self.subTest(job):
                self.run_sites(job, names=SITES[:2])
                coordinator = self.coordinator(job, "--sites", 3)
                self.run_sites(job, names=SITES[2:])
                self.assertEqual(coordinator.result()["rows"], 2554)

    def test_samples(self) -> None:
        files = self.write_feeds(5000)
        for job in (SAMPLE, SAMPLE + " --by kind", SAMPLE + " --window 1000"):
            with self.subTest(job):
                self.assert_same_sample(self.across(job), self.alone(job, *files))

    def test_clusters_on_one_scale(self) -> None:
        files = self.write_feeds(4000, stretch=1000)
        for method in ("affinity", "kmeans -k 6", "spectral -k 6"):
            with self.subTest(method):
                job = f"cluster --method {method}"
                found = self.across(job, "--save", "across.model")
                wanted = self.alone(job, *files, "--save", "alone.model")
                self.assertEqual((found["rows"], found["scale"]), (wanted["rows"], "standard"))
                self.assert_same_clusters("across.model", "alone.model", files)

    def test_sites_label_rows_alike(self) -> None:
        self.write_feeds(6000)
        coordinator = self.coordinator("cluster", "--sites", 3)
        self.wait_for_coordinators()
        for site in [self.site("cluster", name, f"{name}.csv", "--labels", f"{name}.out") for name in SITES]:
            site.finish()
        coordinator.finish()
        texts = [(self.folder / f"{name}.out").read_text() for name in SITES]
        kinds, labels = ([cell for text in texts for cell in column(text, name)] for name in ("kind", "cluster"))
        self.assertGreaterEqual(adjusted_rand(kinds, labels), 0.99)

    def test_a_live_sample_is_exact_between_whole_reports(self) -> None:
        files = self.write_feeds(4000)
        coordinator = self.coordinator(SAMPLE, "--report-every", "100ms")
        sites = {name: self.site(SAMPLE, name, "--report-every", "100ms") for name in SITES}
        rows = -len(sites)
        for start, end in ((0, 500), (500, 1000), (1000, 2000), (2000, None)):
            for name, site in sites.items():
                site.feed(lines := self.lines_of(name)[start:end])
                rows += len(lines)
            found = coordinator.wait_for("rows", rows)
        self.assert_same_sample(found, self.alone(SAMPLE, *files))

    def test_three_levels(self) -> None:
        files = self.write_feeds(3000)
        top = self.job
        for job in (STATS, SAMPLE, "cluster"):
            with self.subTest(job):
                self.job = top
                root = self.coordinator(job, "--sites", 2, "--save", "across.model")
                regions = []
                for region, names in (("first", SITES[:2]), ("second", SITES[2:])):
                    self.job = f"{top} {region}"
                    regions.append(self.coordinator(job, "--sites", len(names), "--parent", top, "--id", region))
                    self.run_sites(job, names=names)
                found, wanted = root.result(), self.alone(job, *files, "--save", "alone.model")
                self.assertEqual(sum(region.result()["rows"] for region in regions), wanted["rows"])
                if job == STATS:
                    self.assert_same_stats(found, wanted)
                elif job == SAMPLE:
                    self.assertEqual(*(Counter(row["record"] for row in each["sample"]) for each in (found, wanted)))
                else:
                    self.assert_same_clusters("across.model", "alone.model", files)

    def test_traffic_is_under_a_hundredth_of_a_million_rows(self) -> None:
        feed = self.folder / "east.csv"
        feed.write_text(HEADER + "".join(made_up_rows(1, 50_000)) * 20)
        for job in ("cluster", "cluster --method kmeans -k 6", "stats", SAMPLE):
            with self.subTest(job):
                proxy = self.proxy(self.broker.port)
                coordinator = self.coordinator(job, "--sites", 1)
                self.wait_for_coordinators()
                self.run_sites(job, "--broker", proxy.url, names=["east"])
                self.assertEqual(coordinator.result()["rows"], 1_000_000)
                self.assertLess(proxy.bytes, feed.stat().st_size / 100)
