package shoal;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/** The functions of flink/jni. Text crosses as UTF-8 bytes, and pointers as longs. */
final class Native {
    private Native() {}

    // The JVM lets only one class loader load a given file, and Flink gives each job a loader of
    // its own. So each loads its own copy.
    static {
        try (InputStream library = Native.class.getResourceAsStream("libshoal_jni.so")) {
            Path folder = Files.createTempDirectory("shoal");
            Path copy = folder.resolve("libshoal_jni.so");
            try {
                Files.copy(library, copy);
                System.load(copy.toAbsolutePath().toString());
            } finally {
                Files.deleteIfExists(copy);
                Files.delete(folder);
            }
        } catch (IOException e) {
            throw new UncheckedIOException("cannot unpack Shoal's native library", e);
        }
    }

    static byte[] bytes(String text) {
        if (text != null && text.indexOf(0) >= 0) {
            throw ShoalException.badCall("a name or option cannot hold a NUL character");
        }
        return text == null ? null : text.getBytes(UTF_8);
    }

    static byte[] bytes(List<String> texts) {
        ByteArrayOutputStream out = new ByteArrayOutputStream();
        for (String text : texts) {
            out.writeBytes(bytes(text));
            out.write(0);
        }
        return out.toByteArray();
    }

    static String text(byte[] bytes) {
        return bytes == null ? null : new String(bytes, UTF_8);
    }

    /** Called from C. */
    static ShoalException failure(int status, byte[] message) {
        return ShoalException.of(ShoalException.Status.values()[status - 1], text(message));
    }

    static native long jobNew(byte[] options, byte[] numbers, byte[] texts, byte[] header);
    static native long jobLoad(byte[] state, int threads);
    static native void jobFree(long job);
    static native long jobColumns(long job);
    static native int columnCount(long columns, boolean texts);
    static native byte[] columnName(long columns, boolean texts, int index);
    static native byte[] columnHeader(long columns);

    static native int feed(long job, byte[] name);
    static native void push(long job, int feed, int count, ByteBuffer numbers, ByteBuffer times, ByteBuffer weights,
            ByteBuffer texts, ByteBuffer groups, ByteBuffer records, ByteBuffer textBytes);
    static native void pushBlock(long job, int feed, long reader);
    static native void feedEnd(long job, int feed, boolean retires);
    static native void assign(long job, int count, ByteBuffer numbers, ByteBuffer labels);
    static native int kept(long job, int feed, int count, ByteBuffer weights, ByteBuffer picks);
    static native byte[] keptBlock(long job, int feed, long reader);
    static native byte[] sample(long job);

    static native byte[] checkpoint(long job);
    static native byte[] model(long job);
    static native byte[] feedback(long job);
    static native byte[] report(long job, byte[] name, int kind);
    static native void receive(long job, byte[] message);
    static native void advance(long job);

    static native long result(long job);
    static native void resultFree(long result);
    static native byte[] resultJson(long result);
    static native double resultNumber(long result, byte[] path);
    static native byte[] resultText(long result, byte[] path);

    static native int optionUse(byte[] name);
    static native long readerOpen(byte[] options, byte[] path, byte[] like, long columns, boolean records,
            long start, long end, byte[] position);
    static native void readerFree(long reader);
    static native long readerColumns(long reader);
    static native int readerNext(long reader);
    static native byte[] readerPosition(long reader);
    static native long readerBadRows(long reader);
    static native byte[] readerNote(long reader);
    static native long readerEdge(long reader, long offset);
    static native byte[] labelHeader(long reader, boolean byNode);
    static native byte[] labelBlock(long job, long reader, boolean byNode, int[] lengths, int[] rows);
}
