package shoal;

/** What the library knows of an option's name. */
public record Option(boolean ofJob, boolean ofInput, boolean isFlag) {
    public static Option named(String name) {
        int use = Native.optionUse(Native.bytes(name));
        return new Option((use & 1) != 0, (use & 2) != 0, (use & 4) != 0);
    }
}
