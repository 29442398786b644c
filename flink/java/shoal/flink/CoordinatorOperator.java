package shoal.flink;

import java.io.Serializable;
import java.util.HashMap;
import java.util.List;
import org.apache.flink.api.common.state.ListState;
import org.apache.flink.api.common.typeinfo.PrimitiveArrayTypeInfo;
import org.apache.flink.runtime.state.StateInitializationContext;
import org.apache.flink.runtime.state.StateSnapshotContext;
import org.apache.flink.streaming.api.operators.BoundedOneInput;
import org.apache.flink.streaming.api.operators.OneInputStreamOperator;
import org.apache.flink.streaming.runtime.streamrecord.StreamRecord;
import org.apache.flink.util.OutputTag;
import shoal.Job;
import shoal.Result;
import shoal.ShoalException;

/** Folds the sites' reports into JSON results, and gives its models as side outputs. */
final class CoordinatorOperator extends TickingOperator<String>
        implements OneInputStreamOperator<Report, String>, BoundedOneInput {
    private static final long serialVersionUID = 1;

    static final OutputTag<byte[]> MODELS = new OutputTag<>("models", PrimitiveArrayTypeInfo.BYTE_PRIMITIVE_ARRAY_TYPE_INFO);
    static final OutputTag<byte[]> FINAL_MODEL = new OutputTag<>("final", PrimitiveArrayTypeInfo.BYTE_PRIMITIVE_ARRAY_TYPE_INFO);

    private record Counts(long rows, long badRows) implements Serializable {}

    /** `shown` is the total at the last result, or null. */
    private record State(Spec spec, byte[] job, HashMap<String, Counts> sites, Counts shown) implements Serializable {}

    private final Every every;
    private Spec spec;
    private boolean givesModels;
    private boolean givesFinalModel;
    private transient ListState<State> state;
    private transient Job job;
    private transient HashMap<String, Counts> sites;
    private transient Counts total;
    private transient Counts shown;
    private transient boolean gaveModel;

    CoordinatorOperator(Spec spec, Every every) {
        this.spec = spec;
        this.every = every;
    }

    /** Models cost time, so they are made only for a tag that is read. */
    OutputTag<byte[]> give(OutputTag<byte[]> tag) {
        givesModels |= tag == MODELS;
        givesFinalModel |= tag == FINAL_MODEL;
        return tag;
    }

    @Override
    public void initializeState(StateInitializationContext context) throws Exception {
        state = Serial.state(context, "coordinator");
        sites = new HashMap<>();
        total = new Counts(0, 0);
        for (State saved : state.get()) {
            spec.checkContinues(saved.spec());
            job = spec.load(saved.job());
            spec = saved.spec();
            shown = saved.shown();
            saved.sites().forEach(this::count);
        }
        if (job == null) {
            job = spec.create();
        }
    }

    @Override
    public void open() {
        repeat(every.millis(), () -> {
            if (total.rows() > shownRows()) {
                emitSoFar();
            }
        });
        repeat(givesModels && !every.equals(Every.END) ? FIRST_MODEL_MILLIS : 0, () -> {
            if (!gaveModel && total.rows() > 0) {
                job.advance();
                giveModel();
            }
        });
    }

    private long shownRows() {
        return shown == null ? 0 : shown.rows();
    }

    /** A restored site may repeat a report, so each counts by its highest. */
    private void count(String site, Counts reported) {
        Counts before = sites.getOrDefault(site, new Counts(0, 0));
        Counts now = new Counts(Math.max(before.rows(), reported.rows()), Math.max(before.badRows(), reported.badRows()));
        sites.put(site, now);
        total = new Counts(total.rows() + now.rows() - before.rows(), total.badRows() + now.badRows() - before.badRows());
    }

    @Override
    public void processElement(StreamRecord<Report> element) {
        Report report = element.getValue();
        job.receive(report.bytes());
        count(report.site(), new Counts(report.rows(), report.badRows()));
        if (every.passes(shownRows(), total.rows())) {
            emitSoFar();
        }
    }

    private void emitSoFar() {
        job.advance();
        try (Result result = job.result()) {
            emit(result);
        }
        giveModel();
    }

    private void giveModel() {
        if (givesModels && total.rows() > 0) {
            output.collect(MODELS, new StreamRecord<>(job.feedback()));
            gaveModel = true;
        }
    }

    private void emit(Result result) {
        shown = total;
        output.collect(new StreamRecord<>(ResultLine.of(result, spec, total.badRows())));
    }

    @Override
    public void endInput() {
        job.advance(); // this is also what places the clusters on nodes
        try (Result result = job.result()) {
            if (!total.equals(shown)) {
                emit(result);
            }
            checkUsable(result);
        }
        giveModel();
        if (givesFinalModel) {
            output.collect(FINAL_MODEL, new StreamRecord<>(job.model()));
        }
    }

    /** As on the command line, a result that is of no use is written and then fails the job. */
    private static void checkUsable(Result result) {
        String problem = result.text("problem");
        if (problem == null && result.number("rows") > 0 && result.number("skipped") == result.number("rows")) {
            problem = "every row has a missing value; leave out the empty columns with --exclude";
        }
        if (problem != null) {
            throw ShoalException.of(ShoalException.Status.BAD_DATA, problem);
        }
    }

    @Override
    public void snapshotState(StateSnapshotContext context) throws Exception {
        state.update(List.of(new State(spec, job.checkpoint(), sites, shown)));
    }

    @Override
    public void close() throws Exception {
        if (job != null) {
            job.close();
        }
        super.close();
    }
}
