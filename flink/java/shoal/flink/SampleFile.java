package shoal.flink;

import java.io.FileOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.io.RandomAccessFile;
import java.io.Serializable;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import org.apache.flink.api.common.state.ListState;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.api.java.tuple.Tuple2;
import org.apache.flink.runtime.state.StateInitializationContext;
import org.apache.flink.runtime.state.StateSnapshotContext;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.functions.sink.v2.DiscardingSink;
import org.apache.flink.streaming.api.operators.AbstractStreamOperator;
import org.apache.flink.streaming.api.operators.BoundedOneInput;
import org.apache.flink.streaming.api.operators.OneInputStreamOperator;
import org.apache.flink.streaming.runtime.streamrecord.StreamRecord;
import org.apache.flink.util.FileUtils;
import shoal.Job;
import shoal.ShoalException;

/**
 * Writes the rows that a sample at a rate keeps. Each split's go to a part, and the parts are joined in input order at
 * the end. Followed files have no end, so their one part is the file itself. A restart cuts each part back to its
 * length at the checkpoint.
 */
final class SampleFile extends AbstractStreamOperator<Integer>
        implements OneInputStreamOperator<Tuple2<Integer, byte[]>, Integer>, BoundedOneInput {
    private static final long serialVersionUID = 1;

    private record State(String path, TreeMap<Integer, Long> lengths) implements Serializable {}

    private final String path;
    private final boolean follows;
    private final byte[] header;
    private transient ListState<State> state;
    private transient TreeMap<Integer, Long> lengths;
    private transient Set<Integer> unsynced;
    private transient boolean joined;
    private transient Long firstCheckpointAfterJoining;

    private SampleFile(FilePlan plan, String path) {
        this.path = path;
        follows = plan.follows();
        try (Job blank = plan.spec().create()) {
            header = blank.sample();
        }
    }

    /** `kept` pairs a split's number with its next rows. */
    static void write(DataStream<Tuple2<Integer, byte[]>> kept, FilePlan plan, String path) {
        kept.global().transform("sample", Types.INT, new SampleFile(plan, path)).uid("sample-file").forceNonParallel()
                .sinkTo(new DiscardingSink<>()).setParallelism(1);
    }

    private Path folder() {
        return RowFiles.partsOf(Path.of(path));
    }

    private Path part(int number) {
        return follows ? Path.of(path) : folder().resolve(Integer.toString(number));
    }

    @Override
    public void initializeState(StateInitializationContext context) throws Exception {
        state = Serial.state(context, "lengths");
        lengths = new TreeMap<>();
        unsynced = new HashSet<>();
        for (State saved : state.get()) {
            for (Map.Entry<Integer, Long> part : saved.lengths().entrySet()) {
                if (!saved.path().equals(path) || part(part.getKey()).toFile().length() < part.getValue()) {
                    throw ShoalException.of(ShoalException.Status.BAD_STATE,
                            "the rows that were sampled for " + saved.path() + " are not in " + part(part.getKey()));
                }
            }
            lengths = saved.lengths();
        }
        Files.createDirectories(part(0).getParent());
        if (lengths.isEmpty()) {
            append(0, header);
        }
        for (int number : lengths.keySet()) {
            append(number, new byte[0]);
        }
    }

    /** Whatever lies past the known length is from an attempt that failed. */
    private void append(int number, byte[] bytes) throws IOException {
        try (RandomAccessFile file = new RandomAccessFile(part(number).toFile(), "rw")) {
            file.setLength(lengths.getOrDefault(number, 0L));
            file.seek(file.length());
            file.write(bytes);
            lengths.put(number, file.getFilePointer());
        }
        unsynced.add(number);
    }

    @Override
    public void processElement(StreamRecord<Tuple2<Integer, byte[]>> kept) throws IOException {
        append(follows ? 0 : kept.getValue().f0, kept.getValue().f1);
    }

    @Override
    public void snapshotState(StateSnapshotContext context) throws Exception {
        for (int number : unsynced) {
            try (FileOutputStream file = new FileOutputStream(part(number).toFile(), true)) {
                file.getFD().sync();
            }
        }
        unsynced.clear();
        state.update(List.of(new State(path, lengths)));
        if (joined && firstCheckpointAfterJoining == null) {
            firstCheckpointAfterJoining = context.getCheckpointId();
        }
    }

    @Override
    public void endInput() throws IOException {
        if (follows) {
            return;
        }
        Path draft = RowFiles.draftOf(folder().resolve("whole"));
        try (OutputStream out = Files.newOutputStream(draft)) {
            for (int number : lengths.keySet()) {
                Files.copy(part(number), out);
            }
        }
        RowFiles.publish(draft, Path.of(path));
        joined = true;
        unsynced.clear();
        if (!getOperatorConfig().isCheckpointingEnabled()) {
            FileUtils.deleteDirectory(folder().toFile());
        }
    }

    /** Until now a restart could have needed the parts. */
    @Override
    public void notifyCheckpointComplete(long checkpoint) throws Exception {
        super.notifyCheckpointComplete(checkpoint);
        if (firstCheckpointAfterJoining != null && checkpoint >= firstCheckpointAfterJoining) {
            FileUtils.deleteDirectory(folder().toFile());
        }
    }
}
