import java.io.BufferedReader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.connector.file.src.FileSource;
import org.apache.flink.connector.file.src.reader.TextLineInputFormat;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.streaming.api.operators.AbstractStreamOperator;
import org.apache.flink.streaming.api.operators.BoundedOneInput;
import org.apache.flink.streaming.api.operators.OneInputStreamOperator;
import org.apache.flink.streaming.runtime.streamrecord.StreamRecord;

/**
 * The benchmark's peer: count, mean, standard deviation, minimum and maximum in plain Java.
 *
 * <p>Usage: PlainStats FIRST-NUMERIC-COLUMN FILE... Flink's text source does not split a file, so it needs a file for each
 * subtask. Each subtask adds up its own rows, and only those sums cross the network. It prints a line for each column.
 */
public final class PlainStats {
    private static final int COUNT = 0, SUM = 1, SQUARES = 2, MIN = 3, MAX = 4;

    private PlainStats() {}

    public static void main(String[] arguments) throws Exception {
        int first = Integer.parseInt(arguments[0]);
        String header;
        try (BufferedReader lines = Files.newBufferedReader(Path.of(arguments[1]))) {
            header = lines.readLine();
        }
        org.apache.flink.core.fs.Path[] files = Arrays.stream(arguments).skip(1).map(org.apache.flink.core.fs.Path::new)
                .toArray(org.apache.flink.core.fs.Path[]::new);
        StreamExecutionEnvironment environment = StreamExecutionEnvironment.getExecutionEnvironment();
        environment.getConfig().enableObjectReuse();
        double[][] total = empty(header.split(",").length - first);
        environment
                .fromSource(FileSource.forRecordStreamFormat(new TextLineInputFormat(), files).build(),
                        WatermarkStrategy.noWatermarks(), "lines")
                .transform("sums", TypeInformation.of(double[][].class), new Sums(header, first))
                .executeAndCollect("plain statistics")
                .forEachRemaining(part -> merge(total, part));
        for (double[] column : total) {
            double mean = column[SUM] / column[COUNT];
            double deviation = Math.sqrt((column[SQUARES] - mean * column[SUM]) / (column[COUNT] - 1));
            System.out.println(Arrays.toString(new double[] {column[COUNT], mean, deviation, column[MIN], column[MAX]}));
        }
    }

    private static double[][] empty(int width) {
        double[][] columns = new double[width][];
        Arrays.setAll(columns, i -> new double[] {0, 0, 0, Double.POSITIVE_INFINITY, Double.NEGATIVE_INFINITY});
        return columns;
    }

    private static void add(double[] column, double count, double sum, double squares, double min, double max) {
        column[COUNT] += count;
        column[SUM] += sum;
        column[SQUARES] += squares;
        column[MIN] = Math.min(column[MIN], min);
        column[MAX] = Math.max(column[MAX], max);
    }

    private static void merge(double[][] total, double[][] part) {
        for (int i = 0; i < total.length; i++) {
            add(total[i], part[i][COUNT], part[i][SUM], part[i][SQUARES], part[i][MIN], part[i][MAX]);
        }
    }

    private static final class Sums extends AbstractStreamOperator<double[][]>
            implements OneInputStreamOperator<String, double[][]>, BoundedOneInput {
        private static final long serialVersionUID = 1;
        private final String header;
        private final int first;
        private final double[][] columns;

        Sums(String header, int first) {
            this.header = header;
            this.first = first;
            columns = empty(header.split(",").length - first);
        }

        @Override
        public void processElement(StreamRecord<String> line) {
            if (line.getValue().equals(header)) {
                return;
            }
            String[] cells = line.getValue().split(",");
            for (int i = 0; i < columns.length; i++) {
                double value = Double.parseDouble(cells[first + i]);
                add(columns[i], 1, value, value * value, value, value);
            }
        }

        @Override
        public void endInput() {
            output.collect(new StreamRecord<>(columns));
        }
    }
}
