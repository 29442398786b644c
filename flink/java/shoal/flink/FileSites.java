package shoal.flink;

import java.io.Serializable;
import java.util.ArrayList;
import java.util.List;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.api.connector.source.Boundedness;
import org.apache.flink.api.connector.source.Source;
import org.apache.flink.api.connector.source.SourceReader;
import org.apache.flink.api.connector.source.SourceReaderContext;
import org.apache.flink.api.connector.source.SplitEnumerator;
import org.apache.flink.api.connector.source.SplitEnumeratorContext;
import org.apache.flink.api.java.tuple.Tuple2;
import org.apache.flink.core.io.SimpleVersionedSerializer;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.types.Either;
import shoal.ShoalException;

/**
 * A source whose splits are sites: rows go from the file to the summary in native code. Only reports come out, and the
 * rows that a sample at a rate keeps, with their split's number.
 */
final class FileSites implements Source<Either<Report, Tuple2<Integer, byte[]>>, Split, FileSites.Pending> {
    private static final long serialVersionUID = 1;

    /** The splits not yet dealt out, and the files that the job began with. */
    record Pending(List<Split> splits, List<String> paths) implements Serializable {}

    private final FilePlan plan;
    private final Every every;
    private final double rowsPerSecond;
    private final boolean givesKept;

    private FileSites(FilePlan plan, Every every, double rowsPerSecond, boolean givesKept) {
        this.plan = plan;
        this.every = every;
        this.rowsPerSecond = rowsPerSecond;
        this.givesKept = givesKept;
    }

    /** `rowsPerSecond` holds each subtask back, unless it is 0. Kept rows go to `keptPath`, unless it is null. */
    static DataStream<Report> read(StreamExecutionEnvironment environment, FilePlan plan, Every every, double rowsPerSecond,
            String keptPath) {
        TypeInformation<Report> reports = TypeInformation.of(Report.class);
        TypeInformation<Tuple2<Integer, byte[]>> kept = Types.TUPLE(Types.INT, Types.PRIMITIVE_ARRAY(Types.BYTE));
        DataStream<Either<Report, Tuple2<Integer, byte[]>>> both = environment
                .fromSource(new FileSites(plan, every, rowsPerSecond, keptPath != null), WatermarkStrategy.noWatermarks(),
                        "shoal sites", Types.EITHER(reports, kept))
                .uid("shoal-files");
        if (keptPath != null) {
            SampleFile.write(both.filter(Either::isRight).map(Either::right, kept), plan, keptPath);
        }
        return both.filter(Either::isLeft).map(Either::left, reports);
    }

    @Override
    public Boundedness getBoundedness() {
        return plan.follows() ? Boundedness.CONTINUOUS_UNBOUNDED : Boundedness.BOUNDED;
    }

    @Override
    public SourceReader<Either<Report, Tuple2<Integer, byte[]>>, Split> createReader(SourceReaderContext context) {
        return new SplitReader(context, plan.spec(), every.sharedBy(Math.min(context.currentParallelism(), plan.splits().size())),
                rowsPerSecond, givesKept);
    }

    private List<String> paths() {
        return plan.splits().stream().map(split -> split.range().path()).distinct().toList();
    }

    @Override
    public SplitEnumerator<Split, Pending> createEnumerator(SplitEnumeratorContext<Split> context) {
        return new Dealer(context, plan.splits());
    }

    @Override
    public SplitEnumerator<Split, Pending> restoreEnumerator(SplitEnumeratorContext<Split> context, Pending saved) {
        if (!saved.paths().equals(paths())) {
            throw ShoalException.of(ShoalException.Status.BAD_STATE,
                    "the savepoint was made from " + saved.paths() + ", not " + paths());
        }
        return new Dealer(context, saved.splits());
    }

    @Override
    public SimpleVersionedSerializer<Split> getSplitSerializer() {
        return new Serial<>();
    }

    @Override
    public SimpleVersionedSerializer<Pending> getEnumeratorCheckpointSerializer() {
        return new Serial<>();
    }

    /** Gives a subtask its next split when it asks. Followed files never end, so they are all dealt at once. */
    private final class Dealer implements SplitEnumerator<Split, Pending> {
        private final SplitEnumeratorContext<Split> context;
        private final List<Split> pending;

        Dealer(SplitEnumeratorContext<Split> context, List<Split> pending) {
            this.context = context;
            this.pending = new ArrayList<>(pending);
        }

        @Override
        public void handleSplitRequest(int subtask, String host) {
            if (plan.follows() || !context.registeredReaders().containsKey(subtask)) {
                return;
            }
            if (pending.isEmpty()) {
                context.signalNoMoreSplits(subtask);
            } else {
                context.assignSplit(pending.remove(0), subtask);
            }
        }

        @Override
        public void addReader(int subtask) {
            for (Split split : List.copyOf(pending)) {
                if (plan.follows() && split.number() % context.currentParallelism() == subtask) {
                    pending.remove(split);
                    context.assignSplit(split, subtask);
                }
            }
        }

        @Override
        public void addSplitsBack(List<Split> splits, int subtask) {
            pending.addAll(0, splits);
        }

        @Override
        public Pending snapshotState(long checkpoint) {
            return new Pending(List.copyOf(pending), paths());
        }

        @Override
        public void start() {}

        @Override
        public void close() {}
    }
}
