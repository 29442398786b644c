package shoal.test;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import shoal.flink.ResultFile;
import shoal.flink.Shoal;

final class StreamTests {
    private StreamTests() {}

    public static void allFiveMethodsAgreeOnADataStream() throws Exception {
        Cluster.finish(Cluster.start(Streams.build(Cluster.program(4, null), "plain", 1e6)));
        Streams.check("plain");
    }

    public static void sampleAtARateKeepsItsShareOfAStream() throws Exception {
        StreamExecutionEnvironment program = Cluster.program(2, null);
        Path path = Path.of("tenth").toAbsolutePath();
        ResultFile.write(Shoal.sample("tenth", Streams.ids(program, 20000, 1e6), List.of("rate=0.1", "seed=1"), (id, row) -> {})
                .map(kept -> kept.f0 + " " + kept.f1).returns(Types.STRING), path.toString(), "file");
        Cluster.finish(Cluster.start(program));
        List<String> lines = Files.readAllLines(path);
        Check.that(Math.abs(lines.size() - 2000) < 250, lines.size()); // six standard deviations
        Check.equal((int) lines.stream().filter(line -> line.endsWith(" 10.0")).distinct().count(), lines.size());
    }
}
