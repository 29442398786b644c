package shoal;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Objects;

/** A block of rows in direct buffers. Begin each row with {@link #add}; a cell that is not set is missing. */
public final class Rows {
    private static final int MOST_ROWS = 1024;
    private static final int MOST_CELLS = 1 << 15;
    private static final int ENOUGH_TEXT = 1 << 18;
    private static final int CELL = 8; // a double, or a text's start and length
    private static final long NO_TEXT = -1;
    private static final int LABEL = 32;
    private static final int PICK = 16;

    private final int numberCount;
    private final int textCount;
    private final int capacity;
    private final ByteBuffer numbers;
    private final ByteBuffer times;
    private final ByteBuffer weights;
    private final ByteBuffer texts;
    private final ByteBuffer groups;
    private final ByteBuffer records;
    private final ByteBuffer labels;
    private final ByteBuffer picks;
    private ByteBuffer textBytes = direct(4096);
    private int count;

    public Rows(Columns columns) {
        numberCount = columns.numbers().size();
        textCount = columns.texts().size();
        capacity = Math.min(MOST_ROWS, MOST_CELLS / (numberCount + textCount + 1) + 1);
        numbers = direct(capacity * numberCount * CELL);
        texts = direct(capacity * textCount * CELL);
        times = direct(capacity * CELL);
        weights = direct(capacity * CELL);
        groups = direct(capacity * CELL);
        records = direct(capacity * CELL);
        labels = direct(capacity * LABEL);
        picks = direct(capacity * PICK);
    }

    private static ByteBuffer direct(int size) {
        return ByteBuffer.allocateDirect(size + CELL).alignedSlice(CELL).order(ByteOrder.nativeOrder());
    }

    public int count() {
        return count;
    }

    /** Whether the block should be handed over before the next row. */
    public boolean isFull() {
        return count == capacity || textBytes.position() >= ENOUGH_TEXT;
    }

    public void clear() {
        count = 0;
        textBytes.clear();
    }

    public Rows add() {
        count = Objects.checkIndex(count, capacity) + 1;
        for (int i = 0; i < numberCount; i++) {
            number(i, Double.NaN);
        }
        for (int i = 0; i < textCount; i++) {
            text(i, null);
        }
        return time(Double.NaN).weight(Double.NaN).group(null).record(null);
    }

    public Rows number(int column, double value) {
        numbers.putDouble(place(column, numberCount), value);
        return this;
    }

    public Rows text(int column, String value) {
        return put(texts, place(column, textCount), value);
    }

    /** For the option {@code by} or {@code truth}. */
    public Rows group(String value) {
        return put(groups, place(0, 1), value);
    }

    /** For the option {@code time}: seconds since 1970. */
    public Rows time(double seconds) {
        times.putDouble(place(0, 1), seconds);
        return this;
    }

    /** For the option {@code weight}. */
    public Rows weight(double value) {
        weights.putDouble(place(0, 1), value);
        return this;
    }

    /** The row as a sample should keep it. */
    public Rows record(String value) {
        return put(records, place(0, 1), value);
    }

    private int place(int column, int width) {
        return ((count - 1) * width + Objects.checkIndex(column, width)) * CELL;
    }

    private Rows put(ByteBuffer spans, int place, String value) {
        if (value == null) {
            spans.putLong(place, NO_TEXT);
            return this;
        }
        byte[] bytes = value.getBytes(UTF_8);
        if (bytes.length > textBytes.remaining()) {
            textBytes = direct(Math.multiplyExact(2, textBytes.position() + bytes.length)).put(textBytes.flip());
        }
        spans.putInt(place, textBytes.position()).putInt(place + Integer.BYTES, bytes.length);
        textBytes.put(bytes);
        return this;
    }

    private void check(Columns columns) {
        if (columns.numbers().size() != numberCount || columns.texts().size() != textCount) {
            throw ShoalException.badCall("these rows do not have the job's columns");
        }
    }

    private boolean allHaveRecords() {
        for (int row = 0; row < count; row++) {
            if (records.getLong(row * CELL) == NO_TEXT) {
                return false;
            }
        }
        return true;
    }

    void pushTo(Job job, int feed) {
        check(job.columns());
        Native.push(job.pointer(), feed, count, numbers, times, weights, texts, groups,
                allHaveRecords() ? records : null, textBytes);
    }

    Pick[] keptBy(Job job, int feed) {
        Pick[] result = new Pick[Native.kept(job.pointer(), feed, count, weights, picks)];
        for (int i = 0; i < result.length; i++) {
            result[i] = new Pick((int) picks.getLong(i * PICK), picks.getDouble(i * PICK + 8));
        }
        return result;
    }

    Label[] assignBy(Job job) {
        check(job.columns());
        Native.assign(job.pointer(), count, numbers, labels);
        Label[] result = new Label[count];
        for (int row = 0, at = 0; row < count; row++, at += LABEL) {
            result[row] = new Label(labels.getLong(at), labels.getDouble(at + 8), labels.getInt(at + 16),
                    labels.getInt(at + 20), labels.get(at + 24) != 0);
        }
        return result;
    }
}
