package shoal;

import java.io.IOException;
import java.io.OutputStream;
import java.io.Serializable;
import java.util.List;
import java.util.Objects;

/** A ShoalReader. Its blocks stay in native memory. read.h describes each function. */
public final class Reader extends Handle {
    public static final int ENDED = -1;

    /** A file's rows from one edge to another, 0 being its own start or end. `like` is the job's first file, or null. */
    public record Range(String path, String like, long start, long end) implements Serializable {}

    private Reader(List<String> options, Range range, long columns, boolean records, byte[] position) {
        super(Native.readerOpen(Native.bytes(options), Native.bytes(range.path()), Native.bytes(range.like()),
                columns, records, range.start(), range.end(), position), Native::readerFree);
    }

    /** Opens a whole file, with the columns that the options choose. */
    public static Reader open(List<String> options, String path, String like) {
        return new Reader(options, new Range(path, like, 0, 0), 0, false, null);
    }

    /** Opens a range with this job's columns, at its start if `position` is null. */
    public static Reader open(List<String> options, Range range, Job job, boolean records, byte[] position) {
        return new Reader(options, range, Native.jobColumns(job.pointer()), records, position);
    }

    public Columns columns() {
        return Columns.at(Native.readerColumns(pointer()));
    }

    /** Reads the next block, and gives its number of rows: 0 if a followed file has none yet, or {@link #ENDED}. */
    public int next() {
        return Native.readerNext(pointer());
    }

    public byte[] position() {
        return Native.readerPosition(pointer());
    }

    public long badRows() {
        return Native.readerBadRows(pointer());
    }

    public String note() {
        return Native.text(Native.readerNote(pointer()));
    }

    public long edge(long offset) {
        return Native.readerEdge(pointer(), offset);
    }

    /** The header that stands above {@link #writeLabelled}'s rows. */
    public byte[] labelHeader(boolean byNode) {
        return Native.labelHeader(pointer(), byNode);
    }

    /** Writes the last block's records with their labels: all to the first stream, or each to its node's, whose rows it counts. */
    public int[] writeLabelled(Job model, boolean byNode, List<? extends OutputStream> outs) throws IOException {
        Objects.checkIndex(0, outs.size());
        int[] lengths = new int[outs.size()];
        int[] rows = new int[outs.size()];
        byte[] bytes = Native.labelBlock(model.pointer(), pointer(), byNode, lengths, rows);
        for (int i = 0, at = 0; i < lengths.length; at += lengths[i++]) {
            outs.get(i).write(bytes, at, lengths[i]);
        }
        return rows;
    }
}
