package shoal.flink;

import java.io.Serializable;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ThreadLocalRandom;
import shoal.Columns;
import shoal.Job;
import shoal.Option;
import shoal.ShoalException;

/** A job's options and columns, the same at every site and at the coordinator. */
record Spec(List<String> options, Columns columns, boolean drewSeed) implements Serializable {
    /** Adds what a cluster calls for: one thread a slot, and one seed for all of a sample's sites. */
    static Spec of(List<String> given, Columns columns) {
        List<String> options = new ArrayList<>(List.of("threads=1"));
        options.addAll(given);
        boolean draws = "sample".equals(value(given, "method")) && value(given, "seed") == null;
        if (draws) {
            options.add("seed=" + ThreadLocalRandom.current().nextLong(1L << 32));
        }
        if ("true".equals(value(given, "tumble"))) {
            throw ShoalException.badCall("--tumble needs sites that close each window together, which Flink's do not;"
                    + " use a sliding --window");
        }
        if (value(given, "truth") != null) {
            throw ShoalException.badCall("--truth needs sites that know the coordinator's clusters, which Flink's do not;"
                    + " score the labelled rows instead");
        }
        Spec spec = new Spec(List.copyOf(options), columns, draws);
        spec.create().close();
        return spec;
    }

    /** The last value given to an option, or null. */
    static String value(List<String> options, String name) {
        String value = null;
        for (String option : options) {
            if (nameOf(option).equals(name)) {
                value = option.equals(name) ? "true" : option.substring(name.length() + 1);
            }
        }
        return value;
    }

    static String nameOf(String option) {
        return option.split("=", 2)[0];
    }

    String value(String name) {
        return value(options, name);
    }

    boolean samples() {
        return "sample".equals(value("method"));
    }

    boolean clusters() {
        return !samples() && !"stats".equals(value("method"));
    }

    Job create() {
        return Job.create(options.stream().filter(option -> !Option.named(nameOf(option)).ofInput()).toList(), columns);
    }

    /** The checkpoint of a job without rows. A split that waits in a savepoint thus keeps a seed that was drawn. */
    byte[] blank() {
        try (Job job = create()) {
            return job.checkpoint();
        }
    }

    Job load(byte[] state) {
        return Job.load(state, (int) Double.parseDouble(value("threads")));
    }

    private List<String> binding(boolean withSeed) {
        return options.stream()
                .filter(option -> !List.of("threads", "read-size", withSeed ? "" : "seed").contains(nameOf(option)))
                .sorted()
                .toList();
    }

    /** Restored state keeps the options that it was made with, so others must not pass unnoticed. */
    void checkContinues(Spec saved) {
        boolean withSeed = !drewSeed;
        if (!binding(withSeed).equals(saved.binding(withSeed)) || !columns.equals(saved.columns)) {
            throw ShoalException.of(ShoalException.Status.BAD_STATE, "the savepoint was made with "
                    + saved.binding(withSeed) + " and " + saved.columns + ", not " + binding(withSeed) + " and " + columns);
        }
    }
}
