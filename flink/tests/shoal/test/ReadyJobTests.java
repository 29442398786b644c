package shoal.test;

import java.net.HttpURLConnection;
import java.net.URI;
import java.util.List;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.databind.JsonNode;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.databind.node.ObjectNode;

/** The ready job beside the command, on the same input. */
final class ReadyJobTests {
    private ReadyJobTests() {}

    private static String threeFiles() throws Exception {
        return Data.file("a.csv", 0, 5000) + " " + Data.file("b.csv", 5000, 12000) + " " + Data.file("c.csv", 12000, 20000);
    }

    private static void clustersAgree(String options) throws Exception {
        String call = "cluster " + Data.file("blobs.csv", 0, 20000) + " --columns x,y --sites 4 " + options;
        JsonNode result = Cluster.ready(call);
        Check.equal(result.get("sites").size(), 4);
        Check.equal(result.get("clusters").size(), 4);
        Check.sameClusters(result, Check.command(call), 0.05);
    }

    public static void affinityAgrees() throws Exception {
        clustersAgree("--method affinity");
    }

    public static void kmeansAgrees() throws Exception {
        clustersAgree("--method kmeans -k4");
    }

    public static void spectralAgrees() throws Exception {
        clustersAgree("--method=spectral -k 4");
    }

    public static void statsAgreeAmongQuotedLineBreaksAndBadRows() throws Exception {
        Check.shell("echo 1,oops,3,z,a >> " + Data.quotedFile("quoted.csv", 20000));
        String call = "stats quoted.csv --by kind --columns id,x,y --stats count,sum,mean,std,min,max --on-bad-row skip";
        JsonNode result = Cluster.ready(call + " --sites 23");
        Check.equal(result.get("sites").size(), 23);
        Check.sameFields(result, Check.command(call), "rows", "skipped", "bad_rows", "columns", "stats");
    }

    /** The subtasks find these edges. Rows that could start at either of their lines hide the second cut's, or all. */
    public static void longSplitsMeetAtTheirEdges() throws Exception {
        String plain = "yes 2,$(printf %097d 0)x | head -n ";
        String twoFaced = "yes 1,\\\"$(printf %096d 0)x | head -n ";
        Check.shell("{ echo id,note; " + plain + "380000; " + twoFaced + "210000; " + plain + "210000; } > middle.csv;"
                + "{ echo id,note; " + plain + "190000; " + twoFaced + "410000; " + plain + "15000; } > end.csv");
        for (String call : List.of("stats middle.csv --sites 4", "stats end.csv --sites 3")) {
            String sums = call + " --columns id --stats count,sum";
            JsonNode result = Cluster.ready(sums);
            Check.sameFields(result, Check.command(sums), "rows", "stats");
            Check.that(result.get("sites").toString().contains("input/0"), "the file was not cut");
        }
        Check.shell("rm middle.csv end.csv");
    }

    public static void statsAgreeOverAWindowAndMixedFiles() throws Exception {
        threeFiles();
        Check.shell("gzip -kf b.csv; awk -F, '{ print $4 \";\" $3 \";\" $2 \";\" $1 }' c.csv > d.csv; : > empty.csv");
        String call = "stats empty.csv a.csv b.csv.gz d.csv --window 1000";
        JsonNode result = Cluster.ready(call);
        JsonNode expected = Check.command(call);
        // `shift` compares with past windows, which a coordinator that is told only of the last has not seen.
        expected.get("stats").forEach(column -> ((ObjectNode) column).putNull("shift"));
        Check.sameFields(result, expected, "rows", "columns", "window", "stats");
    }

    public static void sampleDrawsTheSameRows() throws Exception {
        String call = "sample " + threeFiles() + " --size 20 --by kind --seed 7 --add-weight";
        Check.sameFields(Cluster.ready(call + " --out drawn.csv"), Check.command(call), "rows", "seed", "header", "strata", "sample");
        Check.shell("shoal " + call + " | cmp - drawn.csv; [ $(wc -l < drawn.csv) = 81 ]");
    }

    public static void sampleAtARateWritesTheSameRows() throws Exception {
        String call = "sample " + threeFiles() + " --rate 0.00002 --weight id --add-weight --seed 7";
        JsonNode result = Cluster.ready(call + " --read-size 9000 --out kept.csv");
        Check.sameFields(result, Check.command(call), "rows", "kept");
        Check.equal(Check.shell("tail -n+2 kept.csv | wc -l").strip(), result.get("kept").asText());
        Check.shell("shoal " + call + " | cmp - kept.csv; [ ! -e .kept.csv.parts ]");
    }

    public static void sampleAtARateFollowsFiles() throws Exception {
        Cluster.startReady(2, null, "sample " + threeFiles() + " --rate 1 --follow --out followed.csv --results followed.jsonl");
        Check.shell("echo 20000,1,2,z >> b.csv");
        String same = "cmp -s <(tail -qn+2 b.csv c.csv | sort - a.csv) <(sort followed.csv)";
        Check.await("every row", () -> Check.shell("touch followed.csv; " + same + " || echo differs").isEmpty());
    }

    public static void labelsAreThoseOfTheSavedModel() throws Exception {
        Cluster.ready("cluster " + threeFiles() + " --sites 7 --method kmeans -k 4 --columns x,y --labels labels.csv --save model");
        Check.shell("shoal assign model a.csv b.csv c.csv | cmp - labels.csv; [ $(wc -l < labels.csv) = 20001 ]; [ ! -e .labels.csv.parts ]");
    }

    public static void partitionWritesEachRowOnceAndKeepsClustersTogether() throws Exception {
        // Sorted, so that no split could plan well by itself.
        Check.shell("{ echo id,x,y,kind; tail -qn+2 " + threeFiles() + " | sort -t, -k4; } > sorted.csv");
        String call = "partition sorted.csv --sites 5 --columns x,y -k 4 --nodes 2 --out nodes";
        JsonNode result = Cluster.ready(call);
        Check.that(Check.results("results.jsonl").size() == 1 && result.get("rows").asInt() == 20000, result);
        result.get("nodes").forEach(node -> Check.equal(node.get("clusters").size(), 2));
        Check.shell("cmp <(tail -qn+2 nodes/*.csv | cut -d, -f1-4 | sort -n) <(tail -qn+2 a.csv b.csv c.csv)");
        String kinds = Check.shell("for node in nodes/*; do tail -n+2 $node | cut -d, -f4 | sort -u | paste -s -d ' '; done | sort");
        Check.equal(kinds, "é0 é3\né1 é2\n");
        Check.fails("already exists", () -> Cluster.ready(call));
    }

    public static void partitionCountsWhatItRouted() throws Exception {
        JsonNode result = Cluster.ready("partition " + threeFiles()
                + " --columns x,y --method kmeans -k 4 --nodes 3 --capacities 1,2,5 --every 6000 --out unequal");
        double peak = 0;
        for (JsonNode node : result.get("nodes")) {
            int rows = Integer.parseInt(Check.shell("tail -n+2 unequal/node-" + node.get("node") + ".csv | wc -l").strip());
            Check.equal(node.get("rows").asInt(-1), rows);
            Check.that(Math.abs(node.get("load").asDouble() - rows / (2500 * node.get("capacity").asDouble())) < 1e-9, node);
            peak = Math.max(peak, node.get("load").asDouble());
        }
        Check.that(peak >= 1 && result.get("peak_load").asDouble() == peak, result);
    }

    public static void twoJobsInARowRunFromFlinksOwnCommand() throws Exception {
        String run = Cluster.FLINK + " run -p 2 " + Check.BUILD + "/shoal-flink.jar stats " + threeFiles();
        JsonNode expected = Check.command("stats a.csv b.csv c.csv");
        Check.sameFields(Check.JSON.readTree(Check.shell(run + " | grep '^{'")), expected, "rows", "stats", "sites");
        Check.shell(run + " --every 4000 --read-size 9000 --results often.jsonl");
        List<JsonNode> results = Check.results("often.jsonl");
        Check.that(results.size() > 2 && results.size() <= 5, results.size());
        Check.sameFields(Check.last("often.jsonl"), expected, "rows", "stats");
    }

    /** The dashboard answers 503 until it has read a first result. */
    private static int rowsServed(String address) throws Exception {
        HttpURLConnection request = (HttpURLConnection) URI.create(address).toURL().openConnection();
        return request.getResponseCode() == HttpURLConnection.HTTP_UNAVAILABLE ? 0
                : Check.JSON.readTree(request.getInputStream()).path("rows").asInt();
    }

    public static void followedFilesShowOnTheDashboardAsTheyGrow() throws Exception {
        Cluster.startReady(2, null, "stats " + threeFiles() + " --follow --results live.jsonl");
        Process watch = new ProcessBuilder(Check.BUILD + "/shoal", "watch", "live.jsonl", "--follow", "--serve", "0").start();
        try {
            String address = watch.errorReader().readLine().replaceFirst(".*(http://127.0.0.1:[0-9]+).*", "$1/result");
            Check.await("the first rows", () -> Check.rowsSoFar("live.jsonl") == 20000);
            Check.shell("echo 20000,1,2,z >> b.csv");
            Check.await("the added row", () -> rowsServed(address) == 20001);
        } finally {
            watch.destroy();
        }
    }

    public static void statsAgreeOverAWindowOfTime() throws Exception {
        String call = "stats " + Data.file("timed.csv", 0, 20000) + " --time id --time-format s --window 1h --stats count,mean";
        Check.sameFields(Cluster.ready(call + " --sites 3"), Check.command(call), "rows", "window", "stats");
    }

    public static void badDataFailsTheJobAtItsLineWithoutRestarts() throws Exception {
        Check.shell("echo 1,oops,3,z >> " + Data.file("bad.csv", 0, 20000));
        Check.fails("bad.csv, line 20002", () -> Cluster.ready("stats bad.csv --sites 4 --checkpoint-every 1s"));
    }

    public static void wrongCallsAreRefusedBeforeAnyJob() throws Exception {
        threeFiles();
        List<List<String>> calls = List.of(
                List.of("stats a.csv --colour red", "no option --colour"),
                List.of("stats a.csv -k 3", "no option 'k'"),
                List.of("stats absent.csv", "absent.csv is not a file"),
                List.of("stats a.csv --columns z", "ShoalException"),
                List.of("stats a.csv --every 0", "--every takes"),
                List.of("stats a.csv --window 10 --tumble", "--tumble needs"),
                List.of("cluster a.csv --truth kind", "--truth needs"),
                List.of("stats a.csv --serve 80", "shoal watch"),
                List.of("stats a.csv --save ./a.csv", "already an input"),
                List.of("sample a.csv --rate 0.1", "needs --out FILE"),
                List.of("sample a.csv --rate 0.1 --out a.csv", "already an input"),
                List.of("sample a.csv --size 1 --follow --out drawn.csv", "--follow never reaches"),
                List.of("partition a.csv -k 2", "needs --nodes"));
        calls.forEach(call -> Check.fails(call.get(1), () -> Cluster.startReady(1, null, call.get(0))));
    }
}
