package shoal.test;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.api.common.functions.RichMapFunction;
import org.apache.flink.api.common.state.ListState;
import org.apache.flink.api.common.state.ListStateDescriptor;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.api.connector.source.util.ratelimit.RateLimiterStrategy;
import org.apache.flink.api.java.tuple.Tuple2;
import org.apache.flink.connector.datagen.source.DataGeneratorSource;
import org.apache.flink.runtime.state.StateInitializationContext;
import org.apache.flink.runtime.state.StateSnapshotContext;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.databind.JsonNode;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.streaming.api.operators.AbstractStreamOperator;
import org.apache.flink.streaming.api.operators.BoundedOneInput;
import org.apache.flink.streaming.api.operators.OneInputStreamOperator;
import org.apache.flink.streaming.api.watermark.Watermark;
import org.apache.flink.streaming.runtime.streamrecord.StreamRecord;
import shoal.Columns;
import shoal.Label;
import shoal.flink.Every;
import shoal.flink.ResultFile;
import shoal.flink.Shoal;

/** A user's program: all five methods on one DataStream, and its rows partitioned by cluster. */
final class Streams {
    static final int ROWS = 20000;

    private static final Columns XY = Columns.of("x", "y");
    private static final List<String> CLUSTERERS = List.of("affinity", "kmeans", "spectral");

    private Streams() {}

    static DataStream<Long> ids(StreamExecutionEnvironment program, long count, double perSecond) {
        return program
                .fromSource(new DataGeneratorSource<>(id -> id, count, RateLimiterStrategy.perSecond(perSecond), Types.LONG),
                        WatermarkStrategy.<Long>forMonotonousTimestamps().withTimestampAssigner((id, before) -> id), "ids")
                .uid("ids").setParallelism(1).shuffle();
    }

    /** The results go to files whose names start with `stem`. */
    static StreamExecutionEnvironment build(StreamExecutionEnvironment program, String stem, double perSecond) {
        DataStream<Long> ids = ids(program, ROWS, perSecond);
        write(Shoal.learn("stats", ids, List.of("method=stats", "by=kind", "stats=count,sum,mean,std,min,max"),
                new Columns(List.of("id", "x"), List.of("name"), null), Data::whole).results(), stem, "stats");
        write(Shoal.learn("sample", ids, List.of("method=sample", "size=" + (ROWS + 1)), Columns.of(),
                (id, row) -> row.record(id.toString()), Every.END).results(), stem, "sample");
        write(Shoal.sample("kept", ids, List.of("rate=0.5", "weight=w"), (id, row) -> row.weight(id % 2 == 0 ? 2 : 0))
                .map(kept -> kept.f0).returns(Types.LONG)
                .transform("kept census", Types.STRING, new Census()).uid("kept-census").setParallelism(1), stem, "kept");
        for (String method : CLUSTERERS) {
            List<String> options = new ArrayList<>(List.of("method=" + method));
            options.addAll(method.equals("affinity") ? List.of() : List.of("k=4"));
            options.addAll(method.equals("kmeans") ? List.of("nodes=2") : List.of());
            Shoal clusters = Shoal.learn(method, ids, options, XY, Data::point);
            write(clusters.results(), stem, method);
            if (method.equals("kmeans")) {
                write(clusters.partition(ids, Data::point).map(new AtItsNode()).setParallelism(2)
                        .transform("census", Types.STRING, new Census()).uid("census").setParallelism(1), stem, "census");
            }
        }
        return program;
    }

    private static void write(DataStream<String> lines, String stem, String name) {
        ResultFile.write(lines, Path.of(stem + "-" + name).toAbsolutePath().toString(), name + "-file");
    }

    /** Every row has counted once everywhere, and each method agrees with the command. */
    static void check(String stem) throws Exception {
        String file = Data.file("stream.csv", 0, ROWS);
        JsonNode stats = Check.last(stem + "-stats");
        Check.shell("awk -F, '{ print $0 \",\" (NR == 1 ? \"name\" : $4) }' stream.csv > named.csv");
        Check.sameFields(stats, Check.command("stats named.csv --by kind --columns id,x,name --stats count,sum,mean,std,min,max"),
                "rows", "columns", "stats");

        List<String> sample = Check.last(stem + "-sample").get("sample").findValuesAsText("record");
        Check.equal(List.of(sample.size(), (int) sample.stream().distinct().count()), List.of(ROWS, ROWS));
        for (String method : CLUSTERERS) {
            String options = " --columns x,y --method " + method + (method.equals("affinity") ? "" : " -k 4");
            Check.sameClusters(Check.last(stem + "-" + method), Check.command("cluster " + file + options), 0.05);
        }
        Check.equal(Check.results(stem + "-kept").toString(), "[[" + ROWS / 2 + "," + ROWS / 2L * (ROWS / 2 - 1) + ",0]]");
        Check.equal(Check.results(stem + "-census").toString(), "[[" + ROWS + "," + (long) ROWS * (ROWS - 1) / 2 + ",0]]");
    }

    private static final class AtItsNode extends RichMapFunction<Tuple2<Long, Label>, Long> {
        private static final long serialVersionUID = 1;

        @Override
        public Long map(Tuple2<Long, Label> labelled) {
            Check.equal(getRuntimeContext().getTaskInfo().getIndexOfThisSubtask(), labelled.f1.node());
            Check.that(labelled.f1.cluster() >= 0, labelled);
            return labelled.f0;
        }
    }

    /** Ends with the number of ids, their sum, and how many had lost their timestamp or were late. */
    private static final class Census extends AbstractStreamOperator<String>
            implements OneInputStreamOperator<Long, String>, BoundedOneInput {
        private static final long serialVersionUID = 1;
        private final long[] totals = new long[3];
        private long watermark = -1;
        private transient ListState<Long> state;

        @Override
        public void initializeState(StateInitializationContext context) throws Exception {
            state = context.getOperatorStateStore().getListState(new ListStateDescriptor<>("totals", Types.LONG));
            int next = 0;
            for (long total : state.get()) {
                totals[next++] = total;
            }
        }

        @Override
        public void processElement(StreamRecord<Long> id) {
            totals[0]++;
            totals[1] += id.getValue();
            totals[2] += id.getTimestamp() != id.getValue() || id.getTimestamp() <= watermark ? 1 : 0;
        }

        @Override
        public void processWatermark(Watermark mark) {
            watermark = mark.getTimestamp();
        }

        @Override
        public void snapshotState(StateSnapshotContext context) throws Exception {
            state.update(List.of(totals[0], totals[1], totals[2]));
        }

        @Override
        public void endInput() {
            output.collect(new StreamRecord<>(Arrays.toString(totals)));
        }
    }
}
