package shoal.test;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.flink.core.execution.JobClient;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.databind.JsonNode;

/** Failures and rescaling lose and repeat nothing. */
final class RecoveryTests {
    private static final int ROWS = 100_000;
    private static final String STATS = "stats long.csv --by kind --columns id,x --stats count,sum,mean,std,min,max";
    private static final String IN_STEPS = STATS + " --sites 6 --read-size 4000 --every 200ms --results ";
    private static final int SHORT_SPLITS = 400;

    /** Rows a second. A job crawls until the test has interrupted it, and then runs to its end from a savepoint. */
    private static final int CRAWL = 100;
    private static final int FULL_SPEED = 1_000_000;

    private RecoveryTests() {}

    private static void awaitMoreRows(String results, long before, long all) throws Exception {
        Check.await("more rows in " + results, () -> Check.rowsSoFar(results) > before);
        Check.that(Check.rowsSoFar(results) < all, "the job ended too soon to test anything");
    }

    /** The next one to complete may have begun already, so it takes two. */
    private static void awaitFreshCheckpoint(JobClient job) throws Exception {
        int before = Cluster.checkpoints(job, "completed");
        Check.await("a fresh checkpoint", () -> Cluster.checkpoints(job, "completed") > before + 1);
    }

    private static void checkStats(String results) throws Exception {
        Check.sameFields(Check.last(results), Check.command(STATS), "rows", "stats");
        long before = 0;
        for (JsonNode result : Check.results(results)) {
            Check.that(result.get("rows").asLong() > before, "a result is repeated in " + results);
            before = result.get("rows").asLong();
        }
    }

    public static void rescalingFilesUpAndDown() throws Exception {
        Data.quotedFile("long.csv", ROWS);
        String savepoint = null;
        for (int parallelism : List.of(2, 5, 1)) {
            long before = Check.rowsSoFar("rescaled.jsonl");
            JobClient job = Cluster.startReady(parallelism, savepoint, IN_STEPS + "rescaled.jsonl --pace " + CRAWL);
            awaitMoreRows("rescaled.jsonl", before + 500 * parallelism, ROWS);
            savepoint = Cluster.stopWithSavepoint(job);
        }
        String last = savepoint;
        Check.fails("the savepoint was made with", () -> Cluster.finish(Cluster.startReady(3, last, IN_STEPS + "other.jsonl --missing 3")));
        Cluster.finish(Cluster.startReady(3, last, IN_STEPS + "rescaled.jsonl"));
        checkStats("rescaled.jsonl");
    }

    /** The seed is drawn, so it must last through the savepoints too. */
    public static void rescalingASampleAtARate() throws Exception {
        String call = "sample " + Data.quotedFile("long.csv", ROWS) + " --rate 0.3 --sites 6 --read-size 4000";
        String steps = call + " --out steps.csv --every 200ms --results steps.jsonl";
        JobClient job = Cluster.startReady(2, null, steps + " --pace " + CRAWL);
        awaitMoreRows("steps.jsonl", 1000, ROWS);
        String savepoint = Cluster.stopWithSavepoint(job);
        Check.shell("echo written after the checkpoint >> .steps.csv.parts/0");
        Cluster.finish(Cluster.startReady(3, savepoint, steps + " --checkpoint-every 500ms"));
        Cluster.ready(call + " --out once.csv --seed " + Check.last("steps.jsonl").get("seed"));
        Check.shell("cmp steps.csv once.csv; [ ! -e .steps.csv.parts ]");
        Check.fails("are not in", () -> Cluster.finish(Cluster.startReady(1, savepoint, steps)));
    }

    /** The last step needs new sites in subtasks whose earlier sites have retired. */
    public static void rescalingStreamsUpAndDown() throws Exception {
        String savepoint = null;
        for (int parallelism : List.of(2, 4, 1)) {
            long before = Check.rowsSoFar("rescaled-stats");
            JobClient job = Cluster.start(Streams.build(Cluster.program(parallelism, savepoint), "rescaled", CRAWL));
            awaitMoreRows("rescaled-stats", before + 400, Streams.ROWS);
            savepoint = Cluster.stopWithSavepoint(job);
        }
        Cluster.finish(Cluster.start(Streams.build(Cluster.program(3, savepoint), "rescaled", FULL_SPEED)));
        Streams.check("rescaled");
        Check.equal(Check.last("rescaled-stats").get("sites").size(), 6);
    }

    /** Each job has a task on either TaskManager, and all fit on the one that is left. */
    public static void survivingAKilledTaskManager() throws Exception {
        Data.quotedFile("long.csv", ROWS);
        String draw = "sample long.csv " + Data.quotedFile("other.csv", ROWS) + " --rate 0.3 --seed 5";
        String often = " --read-size 4000 --every 200ms --checkpoint-every 500ms --pace ";
        Map<String, Start> starts = Map.of(
                "killed-stats", (savepoint, pace) -> Cluster.start(
                        Streams.build(Cluster.program(2, savepoint), "killed", pace / 2.0).enableCheckpointing(500)),
                "killed.jsonl", (savepoint, pace) -> Cluster.startReady(2, savepoint,
                        STATS + " --sites " + SHORT_SPLITS + " --results killed.jsonl" + often + pace),
                "drawn.jsonl", (savepoint, pace) -> Cluster.startReady(2, savepoint,
                        draw + " --out killed.csv --results drawn.jsonl" + often + pace));

        Check.await("the slots of earlier jobs", Cluster::isIdle);
        Map<String, JobClient> jobs = new HashMap<>();
        for (String results : starts.keySet()) {
            jobs.put(results, starts.get(results).from(null, CRAWL));
            awaitMoreRows(results, 0, Streams.ROWS);
        }
        awaitMoreRows("killed.jsonl", 3 * ROWS / SHORT_SPLITS, ROWS);
        for (JobClient job : jobs.values()) {
            awaitFreshCheckpoint(job);
            Check.await("tasks on both TaskManagers", () -> Cluster.busyTaskManagers(job) == 2);
        }
        Cluster.killTaskManager();
        for (String results : starts.keySet()) {
            JobClient job = jobs.get(results);
            Check.await("the job of " + results + " to recover", () -> Cluster.checkpoints(job, "restored") > 0);
            awaitFreshCheckpoint(job);
            awaitMoreRows(results, Check.rowsSoFar(results), Streams.ROWS);
            Cluster.finish(starts.get(results).from(Cluster.stopWithSavepoint(job), FULL_SPEED));
        }
        checkStats("killed.jsonl");
        Streams.check("killed");
        Check.shell("shoal " + draw + " | cmp - killed.csv");
    }

    private interface Start {
        JobClient from(String savepoint, int rowsPerSecond) throws Exception;
    }
}
