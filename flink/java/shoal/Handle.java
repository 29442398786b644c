package shoal;

import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.LongConsumer;

/** Native memory, which only {@link #close} frees. One thread at a time may use it. */
public abstract class Handle implements AutoCloseable {
    private static final AtomicInteger OPEN = new AtomicInteger();

    private final LongConsumer free;
    private long pointer;

    Handle(long pointer, LongConsumer free) {
        this.pointer = pointer;
        this.free = free;
        OPEN.incrementAndGet();
    }

    /** How many are open under this class loader, for finding leaks. */
    public static int openCount() {
        return OPEN.get();
    }

    final long pointer() {
        if (pointer == 0) {
            throw new IllegalStateException("this " + getClass().getSimpleName() + " is closed");
        }
        return pointer;
    }

    @Override
    public final void close() {
        if (pointer != 0) {
            free.accept(pointer);
            pointer = 0;
            OPEN.decrementAndGet();
        }
    }
}
