package shoal.test;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.Callable;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.databind.JsonNode;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.databind.ObjectMapper;
import org.apache.flink.util.ExceptionUtils;
import org.apache.flink.util.function.RunnableWithException;

/** Assertions, the real command, and its results. */
final class Check {
    static final ObjectMapper JSON = new ObjectMapper();
    static final String BUILD = System.getProperty("build");

    private Check() {}

    static void that(boolean holds, Object detail) {
        if (!holds) {
            throw new AssertionError(detail);
        }
    }

    static void equal(Object actual, Object expected) {
        that(Objects.equals(actual, expected), actual + " is not " + expected);
    }

    static void fails(String message, RunnableWithException action) {
        try {
            action.run();
        } catch (Exception e) {
            String causes = ExceptionUtils.stringifyException(e);
            that(causes.contains(message), "'" + message + "' is not in " + causes);
            return;
        }
        throw new AssertionError("it did not fail with: " + message);
    }

    static void await(String what, Callable<Boolean> condition) throws Exception {
        for (int tries = 0; !condition.call(); tries++) {
            that(tries < 1200, "waited in vain for " + what);
            Thread.sleep(100);
        }
    }

    /** Runs a script that must succeed, in which `shoal` is the command under test. */
    static String shell(String script) throws Exception {
        ProcessBuilder builder = new ProcessBuilder("bash", "-ec", script).redirectError(ProcessBuilder.Redirect.INHERIT);
        builder.environment().merge("PATH", BUILD, (path, build) -> build + ":" + path);
        Process process = builder.start();
        String out = new String(process.getInputStream().readAllBytes(), UTF_8);
        that(process.waitFor() == 0, script + " failed: " + out);
        return out;
    }

    static JsonNode command(String arguments) throws Exception {
        return JSON.readTree(shell("shoal " + arguments + " --quiet --format json"));
    }

    /** The whole lines written so far. */
    static List<JsonNode> results(String path) throws IOException {
        String text = Files.exists(Path.of(path)) ? Files.readString(Path.of(path)) : "";
        List<JsonNode> results = new ArrayList<>();
        for (String line : text.substring(0, text.lastIndexOf('\n') + 1).lines().toList()) {
            results.add(JSON.readTree(line));
        }
        return results;
    }

    static JsonNode last(String path) throws IOException {
        List<JsonNode> results = results(path);
        return results.isEmpty() ? JSON.createObjectNode() : results.get(results.size() - 1);
    }

    static long rowsSoFar(String path) throws IOException {
        return last(path).path("rows").asLong();
    }

    /** The same, but for rounding that no whole count could hide in. */
    static void sameFields(JsonNode actual, JsonNode expected, String... fields) {
        for (String field : fields) {
            that(expected.has(field) && expected.get(field).equals(Check::compare, actual.path(field)),
                    field + ": " + actual.path(field) + " is not " + expected.get(field));
        }
    }

    private static int compare(JsonNode a, JsonNode b) {
        boolean close = a.isDouble() && b.isNumber() && Math.abs(a.asDouble() - b.asDouble()) <= 1e-10 * Math.abs(a.asDouble()) + 1e-12;
        return close || a.equals(b) ? 0 : 1;
    }

    /** Each cluster has a twin within 1% in weight, and within `reach` in each column. */
    static void sameClusters(JsonNode actual, JsonNode expected, double reach) {
        sameFields(actual, expected, "method", "rows", "skipped", "columns");
        equal(actual.get("clusters").size(), expected.get("clusters").size());
        for (JsonNode wanted : expected.get("clusters")) {
            boolean found = false;
            for (JsonNode cluster : actual.get("clusters")) {
                boolean twin = Math.abs(cluster.get("weight").asDouble() / wanted.get("weight").asDouble() - 1) < 0.01;
                for (int i = 0; i < wanted.get("center").size(); i++) {
                    twin &= Math.abs(cluster.get("center").get(i).asDouble() - wanted.get("center").get(i).asDouble()) < reach;
                }
                found |= twin;
            }
            that(found, wanted + " is not in " + actual.get("clusters"));
        }
    }
}
