package shoal.test;

final class StreamTests {
    private StreamTests() {}

    public static void allFiveMethodsAgreeOnADataStream() throws Exception {
        Cluster.finish(Cluster.start(Streams.build(Cluster.program(4, null), "plain", 1e6)));
        Streams.check("plain");
    }
}
