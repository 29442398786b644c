package shoal.test;

import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.DeploymentOptions;
import org.apache.flink.configuration.GlobalConfiguration;
import org.apache.flink.configuration.PipelineOptions;
import org.apache.flink.configuration.RestOptions;
import org.apache.flink.configuration.StateRecoveryOptions;
import org.apache.flink.core.execution.JobClient;
import org.apache.flink.core.execution.SavepointFormatType;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.databind.JsonNode;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import shoal.flink.ReadyJob;

/** The running cluster. Jobs are submitted from this process, which spares a client's start for each. */
final class Cluster {
    static final String FOLDER = System.getProperty("cluster");
    static final String FLINK = System.getProperty("scripts") + "/cluster flink " + FOLDER;

    private static final Configuration SETTINGS = GlobalConfiguration.loadConfiguration(FOLDER + "/conf");
    private static final List<JobClient> STARTED = new ArrayList<>();

    private Cluster() {}

    /** `savepoint` may be null. */
    static StreamExecutionEnvironment program(int parallelism, String savepoint) {
        Configuration settings = new Configuration(SETTINGS)
                .set(DeploymentOptions.TARGET, "remote")
                .set(PipelineOptions.JARS, List.of("file://" + Check.BUILD + "/shoal-flink.jar", "file://" + Check.BUILD + "/flink/tests.jar"));
        if (savepoint != null) {
            settings.set(StateRecoveryOptions.SAVEPOINT_PATH, savepoint);
        }
        return new StreamExecutionEnvironment(settings).setParallelism(parallelism);
    }

    static JobClient start(StreamExecutionEnvironment program) throws Exception {
        STARTED.add(program.executeAsync());
        return STARTED.get(STARTED.size() - 1);
    }

    static JobClient startReady(int parallelism, String savepoint, String arguments) throws Exception {
        StreamExecutionEnvironment program = program(parallelism, savepoint);
        ReadyJob.build(program, (arguments + " --quiet").split(" "));
        return start(program);
    }

    static void finish(JobClient job) throws Exception {
        job.getJobExecutionResult().get();
    }

    /** Runs the ready job on both TaskManagers, and gives its last result. */
    static JsonNode ready(String arguments) throws Exception {
        finish(startReady(4, null, arguments + " --results results.jsonl"));
        return Check.last("results.jsonl");
    }

    static String stopWithSavepoint(JobClient job) throws Exception {
        return job.stopWithSavepoint(false, Path.of("savepoints").toUri().toString(), SavepointFormatType.CANONICAL).get();
    }

    private static JsonNode ask(String path) throws Exception {
        return Check.JSON.readTree(URI.create("http://127.0.0.1:" + SETTINGS.get(RestOptions.PORT) + path).toURL());
    }

    /** The job's checkpoints that were "completed" or "restored". */
    static int checkpoints(JobClient job, String kind) throws Exception {
        return ask("/jobs/" + job.getJobID() + "/checkpoints").path("counts").path(kind).asInt();
    }

    static boolean isIdle() throws Exception {
        JsonNode overview = ask("/overview");
        return overview.get("slots-available").equals(overview.get("slots-total"));
    }

    /** How many TaskManagers run a task of the job. One whose task has finished still holds a slot for a while. */
    static int busyTaskManagers(JobClient job) throws Exception {
        String path = "/jobs/" + job.getJobID();
        Set<String> busy = new HashSet<>();
        for (JsonNode vertex : ask(path).get("vertices")) {
            for (JsonNode subtask : ask(path + "/vertices/" + vertex.get("id").asText()).get("subtasks")) {
                if (subtask.get("status").asText().equals("RUNNING")) {
                    busy.add(subtask.get("taskmanager-id").asText());
                }
            }
        }
        return busy.size();
    }

    static void killTaskManager() throws Exception {
        long id = Long.parseLong(Files.readString(Path.of(FOLDER, "taskmanager-1.pid")).strip());
        Check.that(ProcessHandle.of(id).orElseThrow().destroyForcibly(), "cannot kill " + id);
    }

    static void cancelJobs() throws Exception {
        for (JobClient job : STARTED) {
            if (!job.getJobStatus().get().isTerminalState()) {
                job.cancel().get();
            }
        }
        STARTED.clear();
    }
}
