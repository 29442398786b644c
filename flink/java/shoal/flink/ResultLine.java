package shoal.flink;

import java.util.Arrays;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import shoal.Result;

/** A result's JSON as a job writes it. The patterns cannot match inside a string, where a quote is escaped. */
final class ResultLine {
    private static final Pattern SKIPPED = Pattern.compile("(, \"skipped\": )[^,]+");
    private static final Pattern ROUTED =
            Pattern.compile("(, \"(?:capacity\": [^,]+, \"rows|load|peak_load|rows_moved|edges_cut)\": )[^,}]+");
    private static final Pattern NODE = Pattern.compile("(, \"capacity\": ([^,]+)), \"rows\": null, \"load\": null");

    private ResultLine() {}

    /** Fills in each node's rows, and its load: its share of the rows over its share of the capacity. */
    static String withRouted(String json, long[] rows) {
        double capacity = NODE.matcher(json).results().mapToDouble(node -> Double.parseDouble(node.group(2))).sum();
        long total = Arrays.stream(rows).sum();
        Double peak = null;
        StringBuilder filled = new StringBuilder();
        Matcher entry = NODE.matcher(json);
        for (int node = 0; entry.find(); node++) {
            double ideal = Double.parseDouble(entry.group(2)) / capacity * total;
            Double load = ideal > 0 ? rows[node] / ideal : null;
            if (load != null && (peak == null || load > peak)) {
                peak = load;
            }
            entry.appendReplacement(filled, "$1, \"rows\": " + rows[node] + ", \"load\": " + load);
        }
        return entry.appendTail(filled).toString().replace(", \"peak_load\": null", ", \"peak_load\": " + peak);
    }

    /** Adds what the command adds: the rows that the readers left out, and a sample's seed. */
    static String of(Result result, Spec spec, long badRows) {
        String json = result.json();
        StringBuilder added = new StringBuilder();
        if ("skip".equals(spec.value("on-bad-row"))) {
            json = SKIPPED.matcher(json).replaceFirst("$1" + ((long) result.number("skipped") + badRows));
            added.append(", \"bad_rows\": ").append(badRows);
        }
        if (spec.samples()) {
            added.append(", \"seed\": ").append((long) Double.parseDouble(spec.value("seed")));
        }
        if (spec.value("nodes") != null) {
            // These count what the sites would have routed by plans of their own. The real routing is downstream.
            json = ROUTED.matcher(json).replaceAll("$1null");
        }
        return json.substring(0, json.lastIndexOf('}')) + added + "}";
    }
}
