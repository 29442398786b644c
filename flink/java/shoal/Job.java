package shoal;

import java.util.List;

/** A ShoalJob: a site, a coordinator or a model. shoal.h describes each function. */
public final class Job extends Handle {
    /** In the order of ShoalReportKind. */
    public enum ReportKind { NEWS, WHOLE, ENDED, RETIRED }

    private Columns columns;

    private Job(long pointer) {
        super(pointer, Native::jobFree);
    }

    /** The options are the command line's without their dashes, such as "method=kmeans" and "k=8". */
    public static Job create(List<String> options, Columns columns) {
        return new Job(Native.jobNew(Native.bytes(options), Native.bytes(columns.numbers()),
                Native.bytes(columns.texts()), Native.bytes(columns.header())));
    }

    /** Opens a checkpoint, a model or feedback. 0 threads are all cores. */
    public static Job load(byte[] state, int threads) {
        return new Job(Native.jobLoad(state, threads));
    }

    public Columns columns() {
        if (columns == null) {
            columns = Columns.at(Native.jobColumns(pointer()));
        }
        return columns;
    }

    public int feed(String name) {
        return Native.feed(pointer(), Native.bytes(name));
    }

    public void push(int feed, Rows rows) {
        rows.pushTo(this, feed);
    }

    /** Takes the reader's last block. */
    public void push(int feed, Reader reader) {
        Native.pushBlock(pointer(), feed, reader.pointer());
    }

    public void endFeed(int feed, boolean retires) {
        Native.feedEnd(pointer(), feed, retires);
    }

    public Label[] assign(Rows rows) {
        return rows.assignBy(this);
    }

    /** What a sample at a rate keeps of the rows that have just been pushed. */
    public Pick[] kept(int feed, Rows rows) {
        return rows.keptBy(this, feed);
    }

    /** The same of the reader's last block, as the command writes it. */
    public byte[] kept(int feed, Reader reader) {
        return Native.keptBlock(pointer(), feed, reader.pointer());
    }

    /** A sample's header and the rows that it holds, as the command writes them. */
    public byte[] sample() {
        return Native.sample(pointer());
    }

    public Result result() {
        return new Result(Native.result(pointer()));
    }

    public byte[] checkpoint() {
        return Native.checkpoint(pointer());
    }

    public byte[] model() {
        return Native.model(pointer());
    }

    public byte[] feedback() {
        return Native.feedback(pointer());
    }

    public byte[] report(String site, ReportKind kind) {
        return Native.report(pointer(), Native.bytes(site), kind.ordinal());
    }

    public void receive(byte[] message) {
        Native.receive(pointer(), message);
    }

    public void advance() {
        Native.advance(pointer());
    }
}
