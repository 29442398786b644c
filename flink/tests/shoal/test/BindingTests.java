package shoal.test;

import java.util.List;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.JobManagerOptions;
import org.apache.flink.configuration.RestOptions;
import org.apache.flink.configuration.TaskManagerOptions;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.streaming.api.functions.sink.v2.DiscardingSink;
import shoal.Columns;
import shoal.Handle;
import shoal.Job;
import shoal.Label;
import shoal.Result;
import shoal.Rows;
import shoal.flink.ReadyJob;
import shoal.flink.Shoal;

final class BindingTests {
    private static final Columns XY = Columns.of("x", "y");

    private BindingTests() {}

    public static void errorsBecomeExceptions() {
        Check.fails("kmeans has no option 'größe🐟'", () -> Job.create(List.of("method=kmeans", "größe🐟=3"), XY));
        Check.fails("ShoalException", () -> Job.load(new byte[] {1, 2, 3}, 1));
        Job job = Job.create(List.of("method=stats"), XY);
        Check.fails("beyond the limit", () -> job.push(job.feed("a"), new Rows(XY).add().number(0, 1e300)));
        Check.fails("do not have the job's columns", () -> job.push(0, new Rows(Columns.of("x")).add()));
        Check.fails("there is no feed", () -> job.push(7, new Rows(XY).add()));
        job.close();
        job.close();
        Check.fails("is closed", job::result);
        try (Job sample = Job.create(List.of("method=sample", "size=1"), Columns.of())) {
            Check.fails("need `records`", () -> sample.push(sample.feed("a"), new Rows(Columns.of()).add()));
        }
    }

    public static void textsAndLabelsCrossIntact() {
        String record = "🐟\0".repeat(5000);
        try (Job job = Job.create(List.of("method=sample", "size=2"), Columns.of())) {
            job.push(job.feed("a"), new Rows(Columns.of()).add().record("first").add().record(record));
            try (Result result = job.result()) {
                Check.equal(List.of(result.text("sample/0/record"), result.text("sample/1/record")), List.of("first", record));
            }
        }
        try (Job job = Job.create(List.of("method=kmeans", "k=4"), XY)) {
            Rows rows = new Rows(XY);
            for (long id = 0; id < 1000; id++) {
                Data.point(id, rows.add());
            }
            job.push(job.feed("a"), rows);
            Label[] labels = job.assign(new Rows(XY).add().number(0, 0).number(1, 0).add().add().number(0, 0).number(1, -100));
            Check.that(!labels[0].outlier() && labels[0].distance() < 1 && labels[0].node() == -1, labels[0]);
            Check.equal(labels[1].cluster(), -1L);
            Check.that(labels[2].outlier() && labels[2].column() == 1 && labels[2].cluster() == labels[0].cluster(), labels[2]);
        }
    }

    /** The job runs in this process, so that its handles can be counted. */
    public static void aFailedJobFreesItsNativeMemory() throws Exception {
        StreamExecutionEnvironment program = StreamExecutionEnvironment.createLocalEnvironment(2, new Configuration()
                .set(RestOptions.BIND_ADDRESS, "127.0.0.1")
                .set(JobManagerOptions.BIND_HOST, "127.0.0.1")
                .set(TaskManagerOptions.BIND_HOST, "127.0.0.1"));
        ReadyJob.build(program, "stats", Data.file("followed.csv", 0, 100), "--follow", "--quiet");
        DataStream<Long> ids = Streams.ids(program, 1_000_000, 2000);
        Shoal.learn("blobs", ids, List.of("method=kmeans", "k=4"), XY, Data::point).label(ids, Data::point).map(labelled -> {
            throw new IllegalStateException(Handle.openCount() >= 6 ? "failed with handles open" : "too few handles");
        }).sinkTo(new DiscardingSink<>());
        Check.fails("failed with handles open", program::execute);
        Check.await("every handle to be closed", () -> Handle.openCount() == 0);
    }
}
