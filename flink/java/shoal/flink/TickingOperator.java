package shoal.flink;

import org.apache.flink.streaming.api.operators.AbstractStreamOperator;

/** An operator that acts by the clock as well as on its input. Ticks run on the task's own thread. */
abstract class TickingOperator<T> extends AbstractStreamOperator<T> {
    private static final long serialVersionUID = 1;

    /** Rows wait for the first model, so it is made this soon however seldom results are wanted. */
    static final long FIRST_MODEL_MILLIS = 1000;

    /** Each wait starts when the last action has ended, so a slow action never starves the input. */
    final void repeat(long millis, Runnable action) {
        if (millis > 0) {
            long time = getProcessingTimeService().getCurrentProcessingTime() + millis;
            getProcessingTimeService().registerTimer(time, now -> {
                action.run();
                repeat(millis, action);
            });
        }
    }
}
