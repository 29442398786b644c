package shoal.flink;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.RandomAccessFile;
import java.io.Serializable;
import java.util.Collection;
import java.util.List;
import org.apache.flink.api.connector.sink2.Sink;
import org.apache.flink.api.connector.sink2.StatefulSinkWriter;
import org.apache.flink.api.connector.sink2.SupportsWriterState;
import org.apache.flink.api.connector.sink2.WriterInitContext;
import org.apache.flink.core.io.SimpleVersionedSerializer;
import org.apache.flink.streaming.api.datastream.DataStream;

/**
 * Writes lines to one file as they come, for {@code shoal watch --follow}. A restart cuts the file back to its length
 * at the checkpoint, so that it ends up with each line once.
 */
public final class ResultFile implements Sink<String>, SupportsWriterState<String, ResultFile.Written> {
    private static final long serialVersionUID = 1;

    /** The sink's state. */
    public record Written(String path, long length) implements Serializable {}

    private final String path;

    private ResultFile(String path) {
        this.path = path;
    }

    /** `id` names the sink's state in savepoints. */
    public static void write(DataStream<String> lines, String path, String id) {
        lines.sinkTo(new ResultFile(path)).name(id).uid(id).setParallelism(1);
    }

    @Override
    public StatefulSinkWriter<String, Written> createWriter(WriterInitContext context) throws IOException {
        return restoreWriter(context, List.of());
    }

    @Override
    public StatefulSinkWriter<String, Written> restoreWriter(WriterInitContext context, Collection<Written> saved)
            throws IOException {
        long length = saved.stream().filter(written -> written.path().equals(path)).mapToLong(Written::length).sum();
        return new Writer(length);
    }

    @Override
    public SimpleVersionedSerializer<Written> getWriterStateSerializer() {
        return new Serial<>();
    }

    private final class Writer implements StatefulSinkWriter<String, Written> {
        private final RandomAccessFile file = new RandomAccessFile(path, "rw");

        Writer(long length) throws IOException {
            file.setLength(Math.min(length, file.length()));
            file.seek(file.length());
        }

        @Override
        public void write(String line, Context context) throws IOException {
            file.write((line + "\n").getBytes(UTF_8));
        }

        @Override
        public void flush(boolean ends) throws IOException {
            file.getFD().sync();
        }

        @Override
        public List<Written> snapshotState(long checkpoint) throws IOException {
            return List.of(new Written(path, file.getFilePointer()));
        }

        @Override
        public void close() throws IOException {
            file.close();
        }
    }
}
