package shoal.flink;

import java.io.Serializable;
import java.util.List;
import org.apache.flink.api.common.state.ListState;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.runtime.state.StateInitializationContext;
import org.apache.flink.runtime.state.StateSnapshotContext;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.operators.AbstractStreamOperator;
import org.apache.flink.streaming.api.operators.TwoInputStreamOperator;
import org.apache.flink.streaming.runtime.streamrecord.StreamRecord;

/** Ends a partition's results with the last one, completed by the rows that the second pass sent to each node. */
final class RoutedResults extends AbstractStreamOperator<String> implements TwoInputStreamOperator<String, long[], String> {
    private static final long serialVersionUID = 1;

    private record State(String last, long[] rows) implements Serializable {}

    private final boolean passesOn;
    private final long[] rows;
    private transient ListState<State> state;
    private transient String last;

    private RoutedResults(int nodes, Every every) {
        passesOn = !every.equals(Every.END);
        rows = new long[nodes];
    }

    static DataStream<String> of(DataStream<String> results, DataStream<long[]> routed, int nodes, Every every) {
        return results.connect(routed).transform("routed", Types.STRING, new RoutedResults(nodes, every))
                .uid("routed").forceNonParallel();
    }

    @Override
    public void initializeState(StateInitializationContext context) throws Exception {
        state = Serial.state(context, "routed");
        for (State saved : state.get()) {
            last = saved.last();
            add(saved.rows());
        }
    }

    private void add(long[] more) {
        for (int node = 0; node < rows.length; node++) {
            rows[node] += more[node];
        }
    }

    @Override
    public void processElement1(StreamRecord<String> result) {
        last = result.getValue();
        if (passesOn) {
            output.collect(result);
        }
    }

    @Override
    public void processElement2(StreamRecord<long[]> split) {
        add(split.getValue());
    }

    @Override
    public void finish() {
        if (last != null) {
            output.collect(new StreamRecord<>(ResultLine.withRouted(last, rows)));
        }
    }

    @Override
    public void snapshotState(StateSnapshotContext context) throws Exception {
        state.update(List.of(new State(last, rows)));
    }
}
