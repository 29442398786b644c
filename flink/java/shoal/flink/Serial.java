package shoal.flink;

import java.io.IOException;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.List;
import org.apache.flink.api.common.state.ListState;
import org.apache.flink.api.common.state.ListStateDescriptor;
import org.apache.flink.api.common.typeutils.base.array.BytePrimitiveArraySerializer;
import org.apache.flink.core.io.SimpleVersionedSerializer;
import org.apache.flink.runtime.state.StateInitializationContext;
import org.apache.flink.streaming.api.operators.util.SimpleVersionedListState;
import org.apache.flink.util.InstantiationUtil;

/** State is a few small records around the library's own bytes, so Java's serialisation will do. */
final class Serial<T extends Serializable> implements SimpleVersionedSerializer<T> {
    /** Operator state whose entries are dealt out afresh when the parallelism changes. */
    static <T extends Serializable> ListState<T> state(StateInitializationContext context, String name) throws Exception {
        ListStateDescriptor<byte[]> bytes = new ListStateDescriptor<>(name, BytePrimitiveArraySerializer.INSTANCE);
        return new SimpleVersionedListState<>(context.getOperatorStateStore().getListState(bytes), new Serial<T>());
    }

    static <T> List<T> entries(ListState<T> state) throws Exception {
        List<T> entries = new ArrayList<>();
        state.get().forEach(entries::add);
        return entries;
    }

    @Override
    public int getVersion() {
        return 1;
    }

    @Override
    public byte[] serialize(T value) throws IOException {
        return InstantiationUtil.serializeObject(value);
    }

    @Override
    public T deserialize(int version, byte[] bytes) throws IOException {
        if (version != getVersion()) {
            throw new IOException("this state is of version " + version + ", from a later Shoal");
        }
        try {
            return InstantiationUtil.deserializeObject(bytes, Serial.class.getClassLoader());
        } catch (ClassNotFoundException e) {
            throw new IOException(e);
        }
    }
}
