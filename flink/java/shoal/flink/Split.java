package shoal.flink;

import java.io.Serializable;
import org.apache.flink.api.connector.source.SourceSplit;
import shoal.Reader;

/**
 * A range of a file and the site that summarises it. The position and the summary are saved and moved as one, so no
 * failure or rescaling can part them. `rough` is null once the range runs from edge to edge.
 */
record Split(int number, Reader.Range range, RoughCuts rough, byte[] position, Site.State site)
        implements SourceSplit, Serializable {
    Reader.Range exactRange(Spec spec) {
        return rough == null ? range : rough.exact(spec, range);
    }

    @Override
    public String splitId() {
        return site.name();
    }
}
