package shoal.flink;

import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;
import org.apache.flink.api.common.functions.Partitioner;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.api.java.functions.KeySelector;
import org.apache.flink.api.java.tuple.Tuple2;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.datastream.SingleOutputStreamOperator;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import shoal.Columns;
import shoal.Label;
import shoal.ShoalException;

/**
 * One of Shoal's methods in a Flink program: parallel sites, and a coordinator that gives results and models.
 *
 * <p>Its name is the stem of its operators' ids. It must be unique in the program, and stay the same across savepoints.
 */
public final class Shoal {
    private final String name;
    private final Spec spec;
    private final CoordinatorOperator coordinator;
    private final SingleOutputStreamOperator<String> results;
    private int labellers;

    Shoal(String name, Spec spec, Every every, DataStream<Report> reports) {
        this.name = name;
        this.spec = spec;
        coordinator = new CoordinatorOperator(spec, every);
        results = reports.global().transform(name + " coordinator", Types.STRING, coordinator)
                .uid(name + "-coordinator").forceNonParallel();
    }

    /**
     * Learns from a stream, with a result each second in which rows have come.
     *
     * @param options the command line's without their dashes, such as "method=kmeans" and "k=8"
     */
    public static <T> Shoal learn(String name, DataStream<T> stream, List<String> options, Columns columns, RowWriter<T> writer) {
        return learn(name, stream, options, columns, writer, Every.interval(Duration.ofSeconds(1)));
    }

    public static <T> Shoal learn(String name, DataStream<T> stream, List<String> options, Columns columns, RowWriter<T> writer,
            Every every) {
        Spec spec = Spec.of(options, columns);
        SiteOperator<T> site = new SiteOperator<>(spec, stream.getExecutionEnvironment().clean(writer), every);
        return new Shoal(name, spec, every,
                stream.transform(name + " sites", TypeInformation.of(Report.class), site).uid(name + "-sites"));
    }

    /**
     * Keeps each element with the chance that the option "rate=P" gives, and pairs it with the number of elements that
     * it stands for. The writer need only set a weight, and only with the option "weight".
     */
    public static <T> DataStream<Tuple2<T, Double>> sample(String name, DataStream<T> stream, List<String> options,
            RowWriter<T> writer) {
        if (Spec.value(options, "rate") == null) {
            throw ShoalException.badCall("sample needs the option rate=P; for a sample of a fixed size, use learn");
        }
        Spec spec = Spec.of(Stream.concat(options.stream(), Stream.of("method=sample")).toList(), Columns.of());
        StreamExecutionEnvironment environment = stream.getExecutionEnvironment();
        RateOperator<T> operator = new RateOperator<>(name, spec, environment.clean(writer),
                stream.getType().createSerializer(environment.getConfig().getSerializerConfig()));
        TypeInformation<Tuple2<T, Double>> type = Types.TUPLE(stream.getType(), Types.DOUBLE);
        return stream.transform(name + " sample", type, operator).uid(name + "-rate");
    }

    /** Each result as one line of JSON, as {@code shoal --format jsonl} writes it. */
    public DataStream<String> results() {
        return results;
    }

    /** When the input ends, the bytes of a model file for {@code shoal assign}, {@code inspect} and {@code merge}. */
    public DataStream<byte[]> finalModel() {
        return results.getSideOutput(coordinator.give(CoordinatorOperator.FINAL_MODEL));
    }

    /** Pairs each element with its label under the newest model. The stream need not be the one that is learnt from. */
    public <T> DataStream<Tuple2<T, Label>> label(DataStream<T> stream, RowWriter<T> writer) {
        if (!spec.clusters()) {
            throw ShoalException.badCall("a " + spec.value("method") + " job has no clusters to label rows with");
        }
        StreamExecutionEnvironment environment = stream.getExecutionEnvironment();
        LabelOperator<T> operator = new LabelOperator<>(spec, environment.clean(writer),
                stream.getType().createSerializer(environment.getConfig().getSerializerConfig()));
        TypeInformation<Tuple2<T, Label>> type = Types.TUPLE(stream.getType(), TypeInformation.of(Label.class));
        return stream.connect(results.getSideOutput(coordinator.give(CoordinatorOperator.MODELS)).broadcast())
                .transform(name + " labels", type, operator)
                .uid(name + "-labels-" + labellers++);
    }

    /** Labels the elements, and sends each to the subtask of its node. The next operator should have one for each node. */
    public <T> DataStream<Tuple2<T, Label>> partition(DataStream<T> stream, RowWriter<T> writer) {
        if (spec.value("nodes") == null) {
            throw ShoalException.badCall("partition needs the option nodes=Q");
        }
        return label(stream, writer).partitionCustom(new ByNode(), new NodeOf<>());
    }

    private static final class ByNode implements Partitioner<Integer> {
        private static final long serialVersionUID = 1;

        @Override
        public int partition(Integer node, int subtasks) {
            return Math.floorMod(node, subtasks);
        }
    }

    private static final class NodeOf<T> implements KeySelector<Tuple2<T, Label>, Integer> {
        private static final long serialVersionUID = 1;

        @Override
        public Integer getKey(Tuple2<T, Label> labelled) {
            return labelled.f1.node();
        }
    }
}
