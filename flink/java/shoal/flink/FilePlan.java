package shoal.flink;

import java.io.File;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.LongStream;
import shoal.Columns;
import shoal.Reader;
import shoal.ShoalException;

/** Files cut into splits. The cuts do not depend on the parallelism, so neither does the result. */
record FilePlan(Spec spec, List<Split> splits) implements Serializable {
    private static final long USUAL_SPLIT = 64 << 20;
    private static final long MOST_CUTS = 1024;
    private static final long PROBE = 1 << 20;

    /** Tells `notes` what the command would say of these files. */
    static FilePlan of(List<String> paths, List<String> given, Consumer<String> notes) {
        List<File> files = paths.stream().map(FilePlan::regularFile).toList();
        List<String> options = new ArrayList<>(given);
        String sites = Spec.value(given, "sites");
        boolean cuts = !isOrdered(given);
        if (cuts || files.size() > 1) {
            options.removeIf(option -> Spec.nameOf(option).equals("sites"));
        }
        String leader = findLeader(files, given);
        Spec spec = Spec.of(options, columnsOf(leader, given));
        if (!cuts && files.size() > 1 && sites != null && Double.parseDouble(sites) != files.size()) {
            throw ShoalException.badCall("with --window N, --decay or --follow each file is a site; leave out --sites");
        }

        long total = files.stream().mapToLong(File::length).sum();
        long size = sites == null ? Math.max(USUAL_SPLIT, total / MOST_CUTS) : total / (long) Double.parseDouble(sites) + 1;
        List<Split> splits = new ArrayList<>();
        byte[] blank = spec.blank();
        Set<String> names = new HashSet<>();
        for (File file : files) {
            String name = files.size() == 1 ? "input" : siteName(file, names);
            try (Reader reader = Reader.open(spec.options(), file.getPath(), leader)) {
                if (reader.note() != null) {
                    reader.note().lines().forEach(notes);
                }
                long length = file.length();
                long pieces = cuts ? (length + size - 1) / size : 1;
                RoughCuts rough = roughCuts(reader, length, pieces);
                List<Long> edges = rough == null ? cut(reader, length, pieces)
                        : LongStream.rangeClosed(0, pieces).mapToObj(piece -> piece % pieces * rough.step()).toList();
                for (int i = 0; i + 1 < edges.size(); i++) {
                    Reader.Range range = new Reader.Range(file.getPath(), leader, edges.get(i), edges.get(i + 1));
                    Site.State site = new Site.State(edges.size() > 2 ? name + "/" + i : name, 0, blank);
                    splits.add(new Split(splits.size(), range, rough, null, site));
                }
            }
        }
        return new FilePlan(spec, List.copyOf(splits));
    }

    boolean follows() {
        return "true".equals(spec.value("follow"));
    }

    /** A window of rows and decay count from the end of each feed, so a file must stay one feed. */
    private static boolean isOrdered(List<String> options) {
        String window = Spec.value(options, "window");
        boolean ofRows = window != null && !Character.isLetter(window.isEmpty() ? 's' : window.charAt(window.length() - 1));
        return ofRows || Spec.value(options, "decay") != null || "true".equals(Spec.value(options, "follow"));
    }

    private static File regularFile(String path) {
        File file = new File(path).getAbsoluteFile();
        if (!file.isFile()) {
            throw ShoalException.badCall(path + " is not a file; give files that every TaskManager has at the same path");
        }
        return file;
    }

    private static Columns columnsOf(String path, List<String> options) {
        try (Reader reader = Reader.open(options, path, null)) {
            return reader.columns();
        }
    }

    /** The first file that is not empty gives the columns. */
    private static String findLeader(List<File> files, List<String> options) {
        boolean samples = "sample".equals(Spec.value(options, "method"));
        for (File file : files) {
            Columns columns = columnsOf(file.getPath(), options);
            if (!columns.numbers().isEmpty() || !columns.texts().isEmpty() || samples && file.length() > 0) {
                return file.getPath();
            }
            if (columns.header() != null) {
                throw ShoalException.of(ShoalException.Status.BAD_DATA, file + " has no column of numbers; see shoal inspect");
            }
        }
        throw ShoalException.of(ShoalException.Status.BAD_DATA, files.get(0) + " is empty");
    }

    /** The name that the command gives the file's site. */
    private static String siteName(File file, Set<String> taken) {
        String name = file.getName();
        for (String ending : List.of("gz", "zst", "csv", "tsv", "jsonl", "ndjson", "npy", "txt")) {
            name = name.replaceFirst("(?i)(?<=.)\\." + ending + "\\z", "");
        }
        for (int number = taken.size() + 1; !taken.add(name); ) {
            name += " (" + number + ")";
        }
        return name;
    }

    /** Null for short pieces, and for a file that cannot be cut. An edge near the end is quickly proved, and tells which. */
    private static RoughCuts roughCuts(Reader reader, long length, long pieces) {
        boolean suits = pieces > 1 && length / pieces >= RoughCuts.SHORTEST_STEP && reader.edge(length - PROBE) > 0;
        return suits ? new RoughCuts(length / pieces, length) : null;
    }

    /** Starts and ends with 0, for the file's own edges. */
    private static List<Long> cut(Reader reader, long length, long pieces) {
        List<Long> edges = new ArrayList<>(List.of(0L));
        for (long piece = 1, last = 0; piece < pieces; piece++) {
            long offset = length / pieces * piece;
            long edge = offset > last ? reader.edge(offset) : 0;
            if (edge > last) {
                edges.add(edge);
                last = edge;
            }
        }
        edges.add(0L);
        return edges;
    }
}
