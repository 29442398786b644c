package shoal.flink;

import java.util.List;
import org.apache.flink.api.common.state.ListState;
import org.apache.flink.runtime.state.StateInitializationContext;
import org.apache.flink.runtime.state.StateSnapshotContext;
import org.apache.flink.streaming.api.operators.BoundedOneInput;
import org.apache.flink.streaming.api.operators.OneInputStreamOperator;
import org.apache.flink.streaming.runtime.streamrecord.StreamRecord;
import shoal.Job.ReportKind;
import shoal.Rows;

/**
 * Summarises a subtask's elements as one site.
 *
 * <p>After rescaling, a subtask that is dealt several sites goes on with the first and retires the rest, whose last
 * reports stay with the coordinator. One that is dealt none starts a site under a name that has never been used.
 */
final class SiteOperator<T> extends TickingOperator<Report> implements OneInputStreamOperator<T, Report>, BoundedOneInput {
    private static final long serialVersionUID = 1;

    private final Spec spec;
    private final RowWriter<T> writer;
    private final Every every;
    private transient ListState<Site.State> state;
    private transient List<Site.State> retiring;
    private transient Site site;
    private transient Rows block;
    private transient Every share;

    SiteOperator(Spec spec, RowWriter<T> writer, Every every) {
        this.spec = spec;
        this.writer = writer;
        this.every = every;
    }

    @Override
    public void initializeState(StateInitializationContext context) throws Exception {
        state = Serial.state(context, "sites");
        retiring = Serial.entries(state);
        String name = Site.freshName("site", getRuntimeContext(), context);
        site = new Site(spec, retiring.isEmpty() ? new Site.State(name, 0, spec.blank()) : retiring.remove(0));
    }

    @Override
    public void open() {
        block = new Rows(spec.columns());
        share = every.sharedBy(getRuntimeContext().getTaskInfo().getNumberOfParallelSubtasks());
        for (Site.State saved : retiring) {
            try (Site other = new Site(spec, saved)) {
                output.collect(new StreamRecord<>(other.report(ReportKind.RETIRED, 0)));
            }
        }
        retiring = null;
        repeat(every.millis(), this::reportNews);
        repeat(every.equals(Every.END) ? 0 : FIRST_MODEL_MILLIS, () -> {
            if (!site.hasReported()) {
                reportNews();
            }
        });
    }

    @Override
    public void processElement(StreamRecord<T> element) {
        writer.write(element.getValue(), block.add());
        if (share.passes(site.rows(), site.rows() + block.count())) {
            reportNews();
        } else if (block.isFull()) {
            flush();
        }
    }

    private void flush() {
        site.take(block);
        block.clear();
    }

    private void reportNews() {
        flush();
        if (site.hasNews()) {
            output.collect(new StreamRecord<>(site.report(ReportKind.WHOLE, 0)));
        }
    }

    @Override
    public void endInput() {
        flush();
        if (site.rows() > 0) {
            output.collect(new StreamRecord<>(site.report(ReportKind.ENDED, 0)));
        }
    }

    @Override
    public void snapshotState(StateSnapshotContext context) throws Exception {
        flush();
        state.update(site.rows() > 0 ? List.of(site.state()) : List.of());
    }

    @Override
    public void close() throws Exception {
        if (site != null) {
            site.close();
        }
        super.close();
    }
}
