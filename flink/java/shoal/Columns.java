package shoal;

import java.io.Serializable;
import java.util.List;
import java.util.stream.IntStream;

/** The columns that a job studies. Only stats takes texts. The header stands above records, or is null. */
public record Columns(List<String> numbers, List<String> texts, String header) implements Serializable {
    public Columns {
        numbers = List.copyOf(numbers);
        texts = List.copyOf(texts);
    }

    public static Columns of(String... numbers) {
        return new Columns(List.of(numbers), List.of(), null);
    }

    static Columns at(long pointer) {
        return new Columns(names(pointer, false), names(pointer, true), Native.text(Native.columnHeader(pointer)));
    }

    private static List<String> names(long pointer, boolean texts) {
        return IntStream.range(0, Native.columnCount(pointer, texts))
                .mapToObj(i -> Native.text(Native.columnName(pointer, texts, i)))
                .toList();
    }
}
