package shoal;

import org.apache.flink.runtime.throwable.ThrowableAnnotation;
import org.apache.flink.runtime.throwable.ThrowableType;

/** An error of the C library, with its message. */
public class ShoalException extends RuntimeException {
    private static final long serialVersionUID = 1;

    /** In the order of ShoalStatus. */
    public enum Status { BAD_CALL, BAD_DATA, BAD_STATE, NO_MEMORY, IO_FAILED }

    private final Status status;

    private ShoalException(Status status, String message) {
        super(message);
        this.status = status;
    }

    public static ShoalException of(Status status, String message) {
        boolean mayPass = status == Status.NO_MEMORY || status == Status.IO_FAILED;
        return mayPass ? new ShoalException(status, message) : new Refusal(status, message);
    }

    public static ShoalException badCall(String message) {
        return of(Status.BAD_CALL, message);
    }

    public Status status() {
        return status;
    }

    /** It would come again after a restart, so Flink fails the job instead. */
    @ThrowableAnnotation(ThrowableType.NonRecoverableError)
    private static final class Refusal extends ShoalException {
        private static final long serialVersionUID = 1;

        Refusal(Status status, String message) {
            super(status, message);
        }
    }
}
