package shoal.flink;

import java.io.Serializable;
import shoal.Rows;

/** Sets the cells of the row that stands for one element of a stream. */
@FunctionalInterface
public interface RowWriter<T> extends Serializable {
    void write(T element, Rows row);
}
