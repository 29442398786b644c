package shoal;

/** A job's result. A path names one part of it, such as "clusters/0/weight". */
public final class Result extends Handle {
    Result(long pointer) {
        super(pointer, Native::resultFree);
    }

    public String json() {
        return Native.text(Native.resultJson(pointer()));
    }

    /** NaN where there is no such number. */
    public double number(String path) {
        return Native.resultNumber(pointer(), Native.bytes(path));
    }

    /** Null where there is no such text. */
    public String text(String path) {
        return Native.text(Native.resultText(pointer(), Native.bytes(path)));
    }
}
