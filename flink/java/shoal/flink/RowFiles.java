package shoal.flink;

import java.io.File;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.io.Serializable;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.UUID;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.api.java.tuple.Tuple2;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.functions.sink.v2.DiscardingSink;
import org.apache.flink.streaming.api.operators.AbstractStreamOperator;
import org.apache.flink.streaming.api.operators.BoundedOneInput;
import org.apache.flink.streaming.api.operators.OneInputStreamOperator;
import org.apache.flink.streaming.runtime.streamrecord.StreamRecord;
import org.apache.flink.util.Collector;
import org.apache.flink.util.FileUtils;
import org.apache.flink.util.IOUtils;
import shoal.Job;
import shoal.Reader;

/**
 * --labels and --out: a second pass over the files with the final model. The splits are labelled side by side into
 * parts, which are then joined in input order. Each step replaces its files whole, so a restart can repeat it.
 */
record RowFiles(FilePlan plan, List<String> targets, boolean byNode) implements Serializable {
    /** Gives each split's number of rows for each node. */
    DataStream<long[]> attach(DataStream<byte[]> finalModel, String id) {
        DataStream<long[]> routed = finalModel
                .flatMap((byte[] model, Collector<Tuple2<Integer, byte[]>> out) ->
                        plan.splits().forEach(split -> out.collect(Tuple2.of(split.number(), model))))
                .returns(Types.TUPLE(Types.INT, Types.PRIMITIVE_ARRAY(Types.BYTE))).name(id + " splits").forceNonParallel()
                .rebalance()
                .map(task -> writeParts(plan.splits().get(task.f0), task.f1))
                .returns(long[].class).name(id + " parts");
        routed.global()
                .transform(id, Types.INT, new Joiner(this)).forceNonParallel()
                .sinkTo(new DiscardingSink<>()).setParallelism(1);
        return routed;
    }

    /** What a step writes before it gives the file its name. */
    static Path draftOf(Path path) {
        return path.resolveSibling("." + path.getFileName() + "." + UUID.randomUUID());
    }

    static Path partsOf(Path path) {
        return path.resolveSibling("." + path.getFileName() + ".parts");
    }

    static void publish(Path draft, Path path) throws IOException {
        try (FileOutputStream file = new FileOutputStream(draft.toFile(), true)) {
            file.getFD().sync();
        }
        Files.move(draft, path, StandardCopyOption.ATOMIC_MOVE);
    }

    private Path folder() {
        return partsOf(Path.of(targets.get(0)));
    }

    private Path part(int split, int target) {
        return folder().resolve(split + "-" + target);
    }

    private long[] writeParts(Split split, byte[] modelBytes) throws Exception {
        Files.createDirectories(folder());
        long[] rows = new long[targets.size()];
        List<Path> drafts = new ArrayList<>();
        List<OutputStream> outs = new ArrayList<>();
        try (Job model = plan.spec().load(modelBytes);
                Reader reader = Reader.open(plan.spec().options(), split.exactRange(plan.spec()), model, true, null)) {
            for (int target = 0; target < targets.size(); target++) {
                drafts.add(draftOf(part(split.number(), target)));
                outs.add(Files.newOutputStream(drafts.get(target)));
                if (split.number() == 0) {
                    outs.get(target).write(reader.labelHeader(byNode));
                }
            }
            while (reader.next() != Reader.ENDED) {
                int[] more = reader.writeLabelled(model, byNode, outs);
                Arrays.setAll(rows, node -> rows[node] + more[node]);
            }
        } finally {
            IOUtils.closeAll(outs);
        }
        for (int target = 0; target < targets.size(); target++) {
            publish(drafts.get(target), part(split.number(), target));
        }
        return rows;
    }

    private void join() throws IOException {
        if (!Files.exists(folder())) {
            return; // joined before a restart
        }
        for (int target = 0; target < targets.size(); target++) {
            Path draft = draftOf(folder().resolve("whole"));
            try (OutputStream out = Files.newOutputStream(draft)) {
                for (Split split : plan.splits()) {
                    Files.copy(part(split.number(), target), out);
                }
            }
            publish(draft, Path.of(targets.get(target)));
        }
        File spent = Files.move(folder(), draftOf(folder())).toFile();
        FileUtils.deleteDirectory(spent);
    }

    private static final class Joiner extends AbstractStreamOperator<Integer>
            implements OneInputStreamOperator<long[], Integer>, BoundedOneInput {
        private static final long serialVersionUID = 1;
        private final RowFiles files;

        Joiner(RowFiles files) {
            this.files = files;
        }

        @Override
        public void processElement(StreamRecord<long[]> split) {}

        @Override
        public void endInput() throws IOException {
            files.join();
        }
    }
}
