package shoal.test;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.SplittableRandom;
import java.util.function.LongFunction;
import java.util.stream.LongStream;
import shoal.Rows;

/** Rows that follow from their number alone: four blobs of unit spread, 20 apart, of unequal weight. */
final class Data {
    private static final int[] BLOBS = {0, 1, 2, 3, 0, 1, 2, 0, 1, 0};

    private Data() {}

    static int blob(long id) {
        return BLOBS[(int) (id % BLOBS.length)];
    }

    private static double[] point(long id) {
        SplittableRandom random = new SplittableRandom(id);
        return new double[] {blob(id) % 2 * 20 + random.nextGaussian(), blob(id) / 2 * 20 + random.nextGaussian()};
    }

    static String line(long id) {
        return id + "," + point(id)[0] + "," + point(id)[1] + ",é" + blob(id);
    }

    static void point(Long id, Rows row) {
        row.number(0, point(id)[0]).number(1, point(id)[1]);
    }

    static void whole(Long id, Rows row) {
        row.number(0, id).number(1, point(id)[0]).text(0, "é" + blob(id)).group("é" + blob(id));
    }

    /** Writes the rows from `first` to before `end`, and gives the file's name. */
    static String file(String name, long first, long end) throws IOException {
        return write(name, "id,x,y,kind", first, end, Data::line);
    }

    /** Most of its lines are inside quotes, and look like rows. */
    static String quotedFile(String name, long rows) throws IOException {
        return write(name, "id,x,y,kind,note", 0, rows, id -> line(id) + ",\"see\n1,2,3,z,a\n4,5,6,z,\"\"b\"\"\"");
    }

    private static String write(String name, String header, long first, long end, LongFunction<String> line) throws IOException {
        Files.write(Path.of(name), List.of(header, String.join("\n", LongStream.range(first, end).mapToObj(line).toList())));
        return name;
    }
}
