package shoal.flink;

/** A site's whole summary, which replaces its last. It has taken `rows`, and left out `badRows`. */
public record Report(String site, long rows, long badRows, byte[] bytes) {}
