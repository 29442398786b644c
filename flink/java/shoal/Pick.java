package shoal;

/** A row that a sample at a rate keeps: its place in the block, and the number of rows that it stands for. */
public record Pick(int index, double weight) {}
