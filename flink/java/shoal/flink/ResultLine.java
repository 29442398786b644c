package shoal.flink;

import java.util.regex.Pattern;
import shoal.Result;

/** A result's JSON as a job writes it. The patterns cannot match inside a string, where a quote is escaped. */
final class ResultLine {
    private static final Pattern SKIPPED = Pattern.compile("(, \"skipped\": )[^,]+");
    private static final Pattern ROUTED =
            Pattern.compile("(, \"(?:capacity\": [^,]+, \"rows|load|peak_load|rows_moved|edges_cut)\": )[^,}]+");

    private ResultLine() {}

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
