package shoal.flink;

import java.util.ArrayList;
import java.util.List;
import org.apache.flink.api.common.state.BroadcastState;
import org.apache.flink.api.common.state.ListState;
import org.apache.flink.api.common.state.ListStateDescriptor;
import org.apache.flink.api.common.state.MapStateDescriptor;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.api.common.typeutils.base.StringSerializer;
import org.apache.flink.api.common.typeutils.base.array.BytePrimitiveArraySerializer;
import org.apache.flink.api.java.tuple.Tuple2;
import org.apache.flink.runtime.state.StateInitializationContext;
import org.apache.flink.runtime.state.StateSnapshotContext;
import org.apache.flink.streaming.api.operators.TwoInputStreamOperator;
import org.apache.flink.streaming.api.watermark.Watermark;
import org.apache.flink.streaming.runtime.streamrecord.StreamElement;
import org.apache.flink.streaming.runtime.streamrecord.StreamElementSerializer;
import org.apache.flink.streaming.runtime.streamrecord.StreamRecord;
import shoal.Job;
import shoal.Label;
import shoal.Rows;

/** Labels elements, a block at a time, by the newest broadcast model. Those before the first model wait in state. */
final class LabelOperator<T> extends TickingOperator<Tuple2<T, Label>>
        implements TwoInputStreamOperator<T, byte[], Tuple2<T, Label>> {
    private static final long serialVersionUID = 1;
    private static final int BLOCK = 1024;
    private static final long LONGEST_WAIT_MILLIS = 50;
    private static final String MODEL = "model";

    private final Spec spec;
    private final RowWriter<T> writer;
    private final TypeSerializer<T> serializer;
    private transient BroadcastState<String, byte[]> modelState;
    private transient ListState<StreamElement> waitingState;
    private transient List<StreamElement> waiting;
    private transient Watermark heldWatermark;
    private transient Job model;
    private transient Rows block;

    LabelOperator(Spec spec, RowWriter<T> writer, TypeSerializer<T> serializer) {
        this.spec = spec;
        this.writer = writer;
        this.serializer = serializer;
    }

    @Override
    public void initializeState(StateInitializationContext context) throws Exception {
        modelState = context.getOperatorStateStore().getBroadcastState(
                new MapStateDescriptor<>(MODEL, StringSerializer.INSTANCE, BytePrimitiveArraySerializer.INSTANCE));
        waitingState = context.getOperatorStateStore().getListState(
                new ListStateDescriptor<>("waiting", new StreamElementSerializer<>(serializer)));
        waiting = new ArrayList<>(Serial.entries(waitingState));
        if (modelState.contains(MODEL)) {
            model = spec.load(modelState.get(MODEL));
        }
    }

    @Override
    public void open() {
        block = new Rows(spec.columns());
        repeat(LONGEST_WAIT_MILLIS, this::flush);
    }

    @Override
    public void processElement1(StreamRecord<T> element) {
        boolean reused = getExecutionConfig().isObjectReuseEnabled();
        waiting.add(element.copy(reused ? serializer.copy(element.getValue()) : element.getValue()));
        if (waiting.size() >= BLOCK) {
            flush();
        }
    }

    @Override
    public void processElement2(StreamRecord<byte[]> element) throws Exception {
        closeModel();
        model = spec.load(element.getValue());
        modelState.put(MODEL, element.getValue());
        if (heldWatermark != null) {
            processWatermark(heldWatermark);
        }
    }

    /** A watermark never overtakes the elements that wait, or they would be late. */
    @Override
    public void processWatermark(Watermark watermark) throws Exception {
        flush();
        heldWatermark = waiting.isEmpty() ? null : watermark;
        if (heldWatermark == null) {
            super.processWatermark(watermark);
        }
    }

    private void flush() {
        if (model == null) {
            return;
        }
        for (int next = 0; next < waiting.size(); block.clear()) {
            while (next + block.count() < waiting.size() && !block.isFull()) {
                writer.write(waiting.get(next + block.count()).<T>asRecord().getValue(), block.add());
            }
            for (Label label : model.assign(block)) {
                StreamRecord<T> element = waiting.get(next++).asRecord();
                output.collect(element.replace(Tuple2.of(element.getValue(), label)));
            }
        }
        waiting.clear();
    }

    @Override
    public void finish() {
        flush();
        if (!waiting.isEmpty()) {
            throw new IllegalStateException("there are rows to label, but no rows came to learn from");
        }
    }

    @Override
    public void snapshotState(StateSnapshotContext context) throws Exception {
        waitingState.update(waiting);
    }

    private void closeModel() {
        if (model != null) {
            model.close();
        }
    }

    @Override
    public void close() throws Exception {
        closeModel();
        super.close();
    }
}
