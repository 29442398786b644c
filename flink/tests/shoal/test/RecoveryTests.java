package shoal.test;

import java.util.List;
import org.apache.flink.core.execution.JobClient;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.databind.JsonNode;

/** Failures and rescaling lose and repeat nothing. */
final class RecoveryTests {
    private static final int ROWS = 100_000;
    private static final String STATS = "stats long.csv --by kind --columns id,x --stats count,sum,mean,std,min,max";
    private static final String IN_STEPS = STATS + " --sites 6 --read-size 4000 --every 200ms --results ";

    private RecoveryTests() {}

    private static void awaitMoreRows(String results, long before, long all) throws Exception {
        Check.await("more rows in " + results, () -> Check.rowsSoFar(results) > before);
        Check.that(Check.rowsSoFar(results) < all, "the job ended too soon to test anything");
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
            JobClient job = Cluster.startReady(parallelism, savepoint, IN_STEPS + "rescaled.jsonl --pace 500");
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
        JobClient job = Cluster.startReady(2, null, steps + " --pace 2000");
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
            JobClient job = Cluster.start(Streams.build(Cluster.program(parallelism, savepoint), "rescaled", 200));
            awaitMoreRows("rescaled-stats", before + 400, Streams.ROWS);
            savepoint = Cluster.stopWithSavepoint(job);
        }
        Cluster.finish(Cluster.start(Streams.build(Cluster.program(3, savepoint), "rescaled", 1e6)));
        Streams.check("rescaled");
        Check.equal(Check.last("rescaled-stats").get("sites").size(), 6);
    }

    /** Each job has a slot on either TaskManager, and all fit on the one that is left. */
    public static void survivingAKilledTaskManager() throws Exception {
        Data.quotedFile("long.csv", ROWS);
        JobClient streams = Cluster.start(Streams.build(Cluster.program(2, null), "killed", Streams.ROWS / 25.0).enableCheckpointing(500));
        awaitMoreRows("killed-stats", 0, Streams.ROWS);
        JobClient files = Cluster.startReady(2, null, IN_STEPS + "killed.jsonl --checkpoint-every 500ms --pace " + ROWS / 40);
        awaitMoreRows("killed.jsonl", 0, ROWS);
        String draw = "sample long.csv --rate 0.3 --seed 5";
        JobClient sample = Cluster.startReady(2, null,
                draw + " --out killed.csv --read-size 4000 --every 200ms --results drawn.jsonl --checkpoint-every 500ms --pace " + ROWS / 20);
        awaitMoreRows("drawn.jsonl", 0, ROWS);
        for (JobClient job : List.of(streams, files, sample)) {
            int before = Cluster.checkpoints(job, "completed");
            Check.await("a checkpoint with rows", () -> Cluster.checkpoints(job, "completed") > before + 1);
        }
        Cluster.killTaskManager();
        for (JobClient job : List.of(streams, files, sample)) {
            Cluster.finish(job);
            Check.that(Cluster.checkpoints(job, "restored") > 0, "the job never had to recover");
        }
        checkStats("killed.jsonl");
        Streams.check("killed");
        Check.shell("shoal " + draw + " | cmp - killed.csv");
    }
}
