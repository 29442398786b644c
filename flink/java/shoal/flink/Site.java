package shoal.flink;

import java.io.Serializable;
import org.apache.flink.api.common.functions.RuntimeContext;
import org.apache.flink.runtime.state.StateInitializationContext;
import shoal.Job;
import shoal.Job.ReportKind;
import shoal.Pick;
import shoal.Reader;
import shoal.Rows;

/** One site. Its name is in its state and goes with it to whichever subtask restores it. */
final class Site implements AutoCloseable {
    record State(String name, long rows, byte[] job) implements Serializable {}

    private final String name;
    private final Job job;
    private long rows;
    private long reportedRows;

    Site(Spec spec, State state) {
        name = state.name();
        rows = state.rows();
        job = spec.load(state.job());
    }

    /** A name that no subtask has had, before or after any restore. */
    static String freshName(String stem, RuntimeContext task, StateInitializationContext context) {
        String name = stem + "-" + task.getTaskInfo().getIndexOfThisSubtask();
        return context.getRestoredCheckpointId().isPresent() ? name + "." + context.getRestoredCheckpointId().getAsLong() : name;
    }

    Job job() {
        return job;
    }

    long rows() {
        return rows;
    }

    /** A restored site counts as not having reported, which at worst repeats a report. */
    boolean hasNews() {
        return rows > reportedRows;
    }

    boolean hasReported() {
        return reportedRows > 0;
    }

    boolean isDue(Every every) {
        return every.passes(reportedRows, rows);
    }

    void take(Rows block) {
        job.push(job.feed(name), block);
        rows += block.count();
    }

    void take(Reader reader, int count) {
        job.push(job.feed(name), reader);
        rows += count;
    }

    Pick[] kept(Rows block) {
        return job.kept(job.feed(name), block);
    }

    byte[] kept(Reader reader) {
        return job.kept(job.feed(name), reader);
    }

    Report report(ReportKind kind, long badRows) {
        reportedRows = rows;
        return new Report(name, rows, badRows, job.report(name, kind));
    }

    State state() {
        return new State(name, rows, job.checkpoint());
    }

    @Override
    public void close() {
        job.close();
    }
}
