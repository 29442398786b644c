package shoal.flink;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.apache.flink.api.connector.source.ReaderOutput;
import org.apache.flink.api.connector.source.SourceReader;
import org.apache.flink.api.connector.source.SourceReaderContext;
import org.apache.flink.api.java.tuple.Tuple2;
import org.apache.flink.core.io.InputStatus;
import org.apache.flink.types.Either;
import shoal.Job.ReportKind;
import shoal.Reader;

/** Reads a subtask's splits in turn, a block at a time, each into its own site. */
final class SplitReader implements SourceReader<Either<Report, Tuple2<Integer, byte[]>>, Split> {
    private static final long IDLE_NANOS = 50_000_000;

    private final SourceReaderContext context;
    private final Spec spec;
    private final Every every;
    private final double rowsPerSecond;
    private final boolean givesKept;
    private final List<Reading> readings = new ArrayList<>();
    private CompletableFuture<Void> available = new CompletableFuture<>();
    private int turn;
    private int idleTurns;
    private long restUntil = System.nanoTime();
    private boolean noMoreSplits;

    SplitReader(SourceReaderContext context, Spec spec, Every every, double rowsPerSecond, boolean givesKept) {
        this.context = context;
        this.spec = spec;
        this.every = every;
        this.rowsPerSecond = rowsPerSecond;
        this.givesKept = givesKept;
    }

    @Override
    public void start() {
        if (readings.isEmpty()) {
            context.sendSplitRequest();
        }
    }

    @Override
    public void addSplits(List<Split> splits) {
        splits.forEach(split -> readings.add(new Reading(split)));
        available.complete(null);
    }

    @Override
    public void notifyNoMoreSplits() {
        noMoreSplits = true;
        available.complete(null);
    }

    @Override
    public CompletableFuture<Void> isAvailable() {
        return available;
    }

    @Override
    public InputStatus pollNext(ReaderOutput<Either<Report, Tuple2<Integer, byte[]>>> output) {
        if (readings.isEmpty() && noMoreSplits) {
            return InputStatus.END_OF_INPUT;
        }
        long now = System.nanoTime();
        if (readings.isEmpty() || restUntil - now > 0) {
            available.complete(null);
            available = new CompletableFuture<>();
            if (!readings.isEmpty()) {
                available.completeOnTimeout(null, restUntil - now, TimeUnit.NANOSECONDS);
            }
            return InputStatus.NOTHING_AVAILABLE;
        }
        turn = (turn + 1) % readings.size();
        int count = readings.get(turn).step(output, now);
        idleTurns = count == 0 ? idleTurns + 1 : 0;
        if (count == Reader.ENDED) {
            readings.remove(turn).close();
            start();
        } else if (idleTurns >= readings.size()) {
            idleTurns = 0;
            restUntil = now + IDLE_NANOS;
        } else if (rowsPerSecond > 0) {
            restUntil = now + (long) (count * 1e9 / rowsPerSecond);
        }
        return InputStatus.MORE_AVAILABLE;
    }

    @Override
    public List<Split> snapshotState(long checkpoint) {
        return readings.stream().map(Reading::state).toList();
    }

    @Override
    public void close() {
        readings.forEach(Reading::close);
    }

    /** A split, which is opened at its first turn. */
    private final class Reading {
        private final Split split;
        private Site site;
        private Reader.Range range;
        private Reader reader;
        private long reportedAt;

        Reading(Split split) {
            this.split = split;
        }

        int step(ReaderOutput<Either<Report, Tuple2<Integer, byte[]>>> output, long now) {
            if (site == null) {
                site = new Site(spec, split.site());
                range = split.exactRange(spec);
                reader = Reader.open(spec.options(), range, site.job(), false, split.position());
                reportedAt = now;
            }
            int count = reader.next();
            if (count > 0) {
                site.take(reader, count);
                context.metricGroup().getIOMetricGroup().getNumRecordsInCounter().inc(count);
                if (givesKept) {
                    output.collect(Either.Right(Tuple2.of(split.number(), site.kept(reader))));
                }
            }
            boolean timeHasCome = every.millis() > 0 && (now - reportedAt) / 1_000_000 >= every.millis();
            if (count == Reader.ENDED || site.isDue(every) || timeHasCome && site.hasNews()) {
                ReportKind kind = count == Reader.ENDED ? ReportKind.ENDED : ReportKind.WHOLE;
                output.collect(Either.Left(site.report(kind, reader.badRows())));
                reportedAt = now;
            }
            return count;
        }

        Split state() {
            return reader == null ? split : new Split(split.number(), range, null, reader.position(), site.state());
        }

        void close() {
            if (reader != null) {
                reader.close();
            }
            if (site != null) {
                site.close();
            }
        }
    }
}
