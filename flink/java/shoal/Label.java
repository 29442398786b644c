package shoal;

/**
 * What a model says of one row.
 *
 * @param cluster its id, or -1 for a row that cannot be placed
 * @param distance to its cluster, in the model's scale
 * @param column the column most responsible for that distance, or -1
 * @param node where the row goes under the option {@code nodes}; otherwise -1
 */
public record Label(long cluster, double distance, int column, int node, boolean outlier) {}
