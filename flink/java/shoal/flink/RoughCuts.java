package shoal.flink;

import java.io.Serializable;
import shoal.Reader;

/**
 * Cuts at each multiple of `step`, which a subtask moves to edges when it opens its split. Proving an edge may take
 * 17 MiB of reading, which would hold up the client. Neighbours find the same edge, so their ranges meet.
 */
record RoughCuts(long step, long length) implements Serializable {
    /** Longer than the search for an edge, so that edges keep the order of their cuts. */
    static final long SHORTEST_STEP = 18 << 20;

    Reader.Range exact(Spec spec, Reader.Range rough) {
        try (Reader reader = Reader.open(spec.options(), rough.path(), rough.like())) {
            long start = edgeFrom(reader, rough.start());
            return rough.start() > 0 && start == 0
                    ? new Reader.Range(rough.path(), rough.like(), length, length)
                    : new Reader.Range(rough.path(), rough.like(), start, edgeFrom(reader, rough.end()));
        }
    }

    /** A cut without an edge takes the next cut's, which leaves its split empty. */
    private long edgeFrom(Reader reader, long cut) {
        long edge = 0;
        for (long at = cut; cut > 0 && edge == 0 && at + step <= length; at += step) {
            edge = reader.edge(at);
        }
        return edge;
    }
}
