package shoal.flink;

import static java.nio.charset.StandardCharsets.UTF_8;
import static shoal.flink.Call.require;

import java.io.File;
import java.io.IOException;
import java.io.PrintStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.DeploymentOptions;
import org.apache.flink.configuration.MemorySize;
import org.apache.flink.configuration.StateRecoveryOptions;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.streaming.api.functions.sink.v2.DiscardingSink;
import org.apache.flink.streaming.api.operators.collect.CollectSinkOperatorFactory;
import shoal.Job;

/** The shoal command's jobs, run by Flink. */
public final class ReadyJob {
    private ReadyJob() {}

    public static void main(String[] arguments) throws Exception {
        if (arguments.length == 0 || List.of(arguments).contains("--help")) {
            System.out.print(Call.USAGE);
            return;
        }
        StreamExecutionEnvironment environment = StreamExecutionEnvironment.getExecutionEnvironment();
        Call call = Call.parse(arguments);
        String name = "shoal " + call.command();
        if (call.own().containsKey("results")) {
            build(environment, call);
            environment.execute(name);
            return;
        }
        require(environment.getConfiguration().get(DeploymentOptions.ATTACHED)
                && environment.getConfiguration().getOptional(StateRecoveryOptions.SAVEPOINT_PATH).isEmpty(),
                "a detached or restored job needs --results OUT.jsonl");
        environment.configure(new Configuration().set(CollectSinkOperatorFactory.MAX_BATCH_SIZE, MemorySize.ofMebiBytes(9)));
        PrintStream out = new PrintStream(System.out, true, UTF_8);
        build(environment, call).executeAndCollect(name).forEachRemaining(out::println);
    }

    /** Adds the job of this command line to a program, and gives its results. */
    public static DataStream<String> build(StreamExecutionEnvironment environment, String... arguments) throws IOException {
        return build(environment, Call.parse(arguments));
    }

    private static DataStream<String> build(StreamExecutionEnvironment environment, Call call) throws IOException {
        FilePlan plan = FilePlan.of(call.files(), call.options(), note -> {
            if (!call.has("quiet")) {
                System.err.println("shoal: " + note.replaceAll("\\p{Cc}", "?"));
            }
        });
        if (call.millis("checkpoint-every") > 0) {
            environment.enableCheckpointing(call.millis("checkpoint-every"));
        }
        boolean partitions = call.command().equals("partition");
        Set<File> used = new HashSet<>();
        for (String file : call.files()) {
            used.add(new File(file).getCanonicalFile());
        }
        String sample = call.samples() && call.own().containsKey("out") ? output(call.own().get("out"), used) : null;
        Shoal shoal = new Shoal("shoal", plan.spec(), call.every(),
                FileSites.read(environment, plan, call.every(), call.pace(), call.atRate() ? sample : null));
        if (sample != null && !call.atRate()) {
            save(sampleOf(shoal.finalModel(), plan.spec()), sample);
        }
        String resultPath = call.own().containsKey("results") ? output(call.own().get("results"), used) : null;
        if (call.own().containsKey("save")) {
            save(shoal.finalModel(), output(call.own().get("save"), used));
        }
        if (call.own().containsKey("labels")) {
            new RowFiles(plan, List.of(output(call.own().get("labels"), used)), false).attach(shoal.finalModel(), "labels");
        }
        DataStream<String> results = shoal.results();
        if (partitions) {
            List<String> nodes = nodeFiles(call, plan.spec(), used);
            DataStream<long[]> routed = new RowFiles(plan, nodes, true).attach(shoal.finalModel(), "nodes");
            results = RoutedResults.of(results, routed, nodes.size(), call.every());
        }
        if (resultPath != null) {
            new File(resultPath).createNewFile(); // so that it can be watched before the job has started
            ResultFile.write(results, resultPath, "results");
        }
        if (call.own().containsKey("labels") || partitions) {
            // Checkpoints queue behind the second pass, which may outlast their timeout.
            environment.getCheckpointConfig().setTolerableCheckpointFailureNumber(Integer.MAX_VALUE);
        }
        return results;
    }

    /** An output that is also an input, or another output, would destroy it. */
    private static String output(String path, Set<File> used) throws IOException {
        File file = new File(path).getCanonicalFile();
        require(file.getParentFile() != null && file.getParentFile().isDirectory(), "the folder of " + path + " does not exist");
        require(!file.exists() || file.isFile(), path + " is not a file");
        for (File other : used) {
            require(!other.equals(file) && !(file.exists() && other.exists() && Files.isSameFile(file.toPath(), other.toPath())),
                    path + " is already an input or an output");
        }
        used.add(file);
        return file.getPath();
    }

    private static DataStream<byte[]> sampleOf(DataStream<byte[]> finalModel, Spec spec) {
        return finalModel.map(model -> {
            try (Job job = spec.load(model)) {
                return job.sample();
            }
        }).returns(byte[].class).name("sample").forceNonParallel();
    }

    private static void save(DataStream<byte[]> contents, String path) {
        contents.map(bytes -> {
            RowFiles.publish(Files.write(RowFiles.draftOf(Path.of(path)), bytes), Path.of(path));
            return path;
        }).returns(Types.STRING).name("save").forceNonParallel().sinkTo(new DiscardingSink<>()).setParallelism(1);
    }

    /** An earlier run's files all go, since one left over would hold rows a second time. */
    private static List<String> nodeFiles(Call call, Spec spec, Set<File> used) throws IOException {
        File folder = Files.createDirectories(Path.of(call.own().get("out"))).toFile();
        File[] earlier = folder.listFiles((parent, name) -> name.matches("node-[0-9]+\\.(csv|jsonl)"));
        for (File file : earlier) {
            output(file.getPath(), new HashSet<>(used));
            require(call.has("overwrite"), file + " already exists; use another --out, or --overwrite");
        }
        List<String> paths = new ArrayList<>();
        String ending = spec.columns().header() == null ? ".jsonl" : ".csv";
        for (int node = 0; node < Double.parseDouble(spec.value("nodes")); node++) {
            paths.add(output(new File(folder, "node-" + node + ending).getPath(), used));
        }
        for (File file : earlier) {
            Files.delete(file.toPath());
        }
        return paths;
    }
}
