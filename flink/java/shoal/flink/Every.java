package shoal.flink;

import java.io.Serializable;
import java.time.Duration;

/** How often a result is wanted before the last: by rows or by the clock, 0 being never. */
public record Every(long rows, long millis) implements Serializable {
    /** Only the final result. */
    public static final Every END = new Every(0, 0);

    public static Every rows(long rows) {
        return new Every(rows, 0);
    }

    public static Every interval(Duration interval) {
        return new Every(0, Math.max(interval.toMillis(), 1));
    }

    /** A site's share, when so many work side by side. */
    Every sharedBy(int sites) {
        return rows == 0 ? this : rows(Math.max(rows / sites, 1));
    }

    boolean passes(long rowsBefore, long rowsNow) {
        return rows > 0 && rowsNow / rows > rowsBefore / rows;
    }
}
