package shoal.flink;

import java.io.Serializable;
import java.util.ArrayList;
import java.util.List;
import org.apache.flink.api.common.state.ListState;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.api.java.tuple.Tuple2;
import org.apache.flink.runtime.state.StateInitializationContext;
import org.apache.flink.runtime.state.StateSnapshotContext;
import org.apache.flink.streaming.api.operators.BoundedOneInput;
import org.apache.flink.streaming.api.operators.OneInputStreamOperator;
import org.apache.flink.streaming.api.watermark.Watermark;
import org.apache.flink.streaming.runtime.streamrecord.StreamRecord;
import shoal.Pick;
import shoal.Rows;

/** Passes on the elements that a sample at a rate keeps. No element waits in its block past a watermark or a barrier. */
final class RateOperator<T> extends TickingOperator<Tuple2<T, Double>>
        implements OneInputStreamOperator<T, Tuple2<T, Double>>, BoundedOneInput {
    private static final long serialVersionUID = 1;
    private static final long LONGEST_WAIT_MILLIS = 100;

    private record State(Spec spec, Site.State site) implements Serializable {}

    private final String name;
    private final Spec spec;
    private final RowWriter<T> writer;
    private final TypeSerializer<T> serializer;
    private transient ListState<State> state;
    private transient Spec madeWith;
    private transient Site site;
    private transient Rows block;
    private transient List<StreamRecord<T>> waiting;

    RateOperator(String name, Spec spec, RowWriter<T> writer, TypeSerializer<T> serializer) {
        this.name = name;
        this.spec = spec;
        this.writer = writer;
        this.serializer = serializer;
    }

    /** A site holds no rows, so those left over after scaling down are dropped. */
    @Override
    public void initializeState(StateInitializationContext context) throws Exception {
        state = Serial.state(context, "sites");
        List<State> saved = Serial.entries(state);
        String fresh = Site.freshName(name, getRuntimeContext(), context);
        State first = saved.isEmpty() ? new State(spec, new Site.State(fresh, 0, spec.blank())) : saved.get(0);
        madeWith = first.spec();
        spec.checkContinues(madeWith);
        site = new Site(spec, first.site());
    }

    @Override
    public void open() {
        block = new Rows(spec.columns());
        waiting = new ArrayList<>();
        repeat(LONGEST_WAIT_MILLIS, this::flush);
    }

    @Override
    public void processElement(StreamRecord<T> element) {
        T value = element.getValue();
        writer.write(value, block.add().record(""));
        waiting.add(element.copy(getExecutionConfig().isObjectReuseEnabled() ? serializer.copy(value) : value));
        if (block.isFull()) {
            flush();
        }
    }

    private void flush() {
        site.take(block);
        for (Pick pick : site.kept(block)) {
            StreamRecord<T> element = waiting.get(pick.index());
            output.collect(element.replace(Tuple2.of(element.getValue(), pick.weight())));
        }
        block.clear();
        waiting.clear();
    }

    @Override
    public void processWatermark(Watermark mark) throws Exception {
        flush();
        super.processWatermark(mark);
    }

    @Override
    public void prepareSnapshotPreBarrier(long checkpoint) {
        flush();
    }

    @Override
    public void endInput() {
        flush();
    }

    @Override
    public void snapshotState(StateSnapshotContext context) throws Exception {
        state.update(List.of(new State(madeWith, site.state())));
    }

    @Override
    public void close() throws Exception {
        if (site != null) {
            site.close();
        }
        super.close();
    }
}
