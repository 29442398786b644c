package shoal.flink;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import org.apache.flink.util.TimeUtils;
import shoal.Option;
import shoal.ShoalException;

/** The ready job's command line. The library's options are passed on unread; `own` are those that Flink carries out. */
record Call(String command, List<String> files, List<String> options, Map<String, String> own) {
    static final String USAGE = """
            usage: flink run [-p N] shoal-flink.jar cluster|partition|stats|sample FILE... [OPTION...]

            It takes the job and input options of `shoal COMMAND --help`, and these:
              --results OUT.jsonl     write the results here, one a line; by default they are printed
              --every N|DURATION      give the result so far this often
              --format json|jsonl     json is the final result alone
              --save MODEL, --labels OUT.csv, --out DIR, --overwrite, --quiet    as for the command
              --out FILE              for sample: write its rows here
              --checkpoint-every DURATION    turn on Flink's checkpoints
              --pace ROWS             rows a second for each subtask, to replay a file as a stream
            """;

    private static final Set<String> FLAGS = Set.of("overwrite", "quiet");
    private static final Set<String> VALUED =
            Set.of("results", "every", "format", "save", "labels", "out", "checkpoint-every", "pace");
    private static final Map<String, String> ELSEWHERE = Map.of(
            "checkpoint", "use --checkpoint-every, and Flink's savepoints",
            "serve", "use --results FILE, and `shoal watch FILE --follow --serve PORT`",
            "report", "use --results FILE, and `shoal watch FILE --report OUT.html`",
            "until-error", "run the command itself");

    static Call parse(String... arguments) {
        Iterator<String> words = List.of(arguments).iterator();
        Call call = new Call(words.hasNext() ? words.next() : "", new ArrayList<>(), new ArrayList<>(), new HashMap<>());
        if (!Set.of("cluster", "partition", "stats", "sample").contains(call.command)) {
            throw ShoalException.badCall("there is no command '" + call.command + "'\n" + USAGE);
        }
        while (words.hasNext()) {
            String word = words.next();
            if (word.equals("--")) {
                words.forEachRemaining(call.files::add);
            } else if (word.length() > 1 && word.startsWith("-")) {
                call.take(word, words);
            } else {
                call.files.add(word);
            }
        }
        call.chooseMethod();
        call.check();
        return call;
    }

    private void take(String word, Iterator<String> rest) {
        String[] parts = word.startsWith("--") ? word.substring(2).split("=", 2) : word.substring(1).split("(?<=^.)=?(?=.)", 2);
        String name = parts[0];
        Option option = Option.named(name);
        boolean isOwn = FLAGS.contains(name) || VALUED.contains(name);
        require(isOwn || option.ofJob() || option.ofInput(), "the Flink job has no option " + word.split("=")[0]
                + (ELSEWHERE.containsKey(name) ? "; " + ELSEWHERE.get(name) : ""));
        boolean isFlag = option.isFlag() || FLAGS.contains(name);
        require(parts.length > 1 || isFlag || rest.hasNext(), word + " needs a value");
        String value = parts.length > 1 ? parts[1] : isFlag ? "true" : rest.next();
        if (isOwn) {
            own.put(name, value);
        } else {
            options.add(name + "=" + value);
        }
    }

    private void chooseMethod() {
        String given = Spec.value(options, "method");
        if (!clusters()) {
            require(given == null, command + " has no option --method");
            options.add("method=" + command);
        } else if (given == null) {
            options.add("method=" + (command.equals("cluster") ? "affinity" : "spectral"));
        } else {
            require(!Set.of("stats", "sample").contains(given), "--method takes affinity, kmeans or spectral, not '" + given + "'");
        }
    }

    private void check() {
        boolean partitions = command.equals("partition");
        require(!files.isEmpty(), "give one or more files; a Flink job has no standard input");
        require(partitions == (Spec.value(options, "nodes") != null) && (samples() || partitions == own.containsKey("out")),
                partitions ? "partition needs --nodes Q and --out DIR" : "only partition takes --nodes, and only it and sample --out");
        require(!atRate() || own.containsKey("out") || own.containsKey("format"),
                "sample --rate needs --out FILE for its rows, or --format jsonl for the counts alone");
        require(clusters() || !own.containsKey("labels"), command + " has no option --labels");
        require(Set.of("json", "jsonl").contains(own.getOrDefault("format", "jsonl")), "the Flink job's --format is json or jsonl");
        for (String name : List.of("labels", "out", "save")) {
            require(!follows() || !own.containsKey(name) || name.equals("out") && atRate(),
                    "--" + name + " is written at the end, which --follow never reaches");
        }
        require(!follows() || !"json".equals(own.get("format")), "with --follow there is no final result; use --format jsonl");
    }

    static void require(boolean holds, String message) {
        if (!holds) {
            throw ShoalException.badCall(message);
        }
    }

    private boolean clusters() {
        return command.equals("cluster") || command.equals("partition");
    }

    boolean samples() {
        return command.equals("sample");
    }

    boolean atRate() {
        return samples() && Spec.value(options, "rate") != null;
    }

    private boolean follows() {
        return "true".equals(Spec.value(options, "follow"));
    }

    boolean has(String flag) {
        return "true".equals(own.get(flag));
    }

    /** The option's value, which must be above 0; or 0 if it is not given. */
    private double positive(String name, String wanted, Function<String, Number> parser) {
        String text = own.get(name);
        double value;
        try {
            value = text == null ? 0 : parser.apply(text).doubleValue();
        } catch (IllegalArgumentException e) {
            value = 0;
        }
        require(text == null || value > 0, "--" + name + " takes " + wanted + ", not '" + text + "'");
        return value;
    }

    double pace() {
        return positive("pace", "rows a second", Double::valueOf);
    }

    /** 0 if it is not given. */
    long millis(String name) {
        return (long) positive(name, "a duration such as 30s, 5m or 1h",
                text -> text.matches(".*[a-z]") ? TimeUtils.parseDuration(text).toMillis() : 0);
    }

    Every every() {
        String text = own.get("every");
        if (text == null || "json".equals(own.get("format"))) {
            return follows() ? new Every(0, 1000) : Every.END;
        }
        if (text.matches(".*[a-z]")) {
            return new Every(0, millis("every"));
        }
        return Every.rows((long) positive("every", "a number of rows, or a duration", rows -> Double.valueOf(rows).longValue()));
    }
}
