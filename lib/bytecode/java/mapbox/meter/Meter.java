package mapbox.meter;

import java.util.Objects;
import mapbox.meter.count.Runs;
import mapbox.meter.jdk.Setup;

/** Runs code under a budget, in a JVM that was started with -javaagent:mapbox-meter.jar. */
public final class Meter {
    private Meter() { }

    /**
     * Runs code in the calling thread. The threads and tasks that it makes share its budget, and
     * are stopped when it returns. A run within a run spends the budgets of both.
     *
     * @param maxMemory the bytes that its objects may hold at one time; Long.MAX_VALUE for no limit
     * @param maxInstructions the bytecode instructions that it may execute
     * @return the instructions that it executed
     * @throws ResourceLimitException if it needed more of either
     */
    public static long run(Runnable code, long maxMemory, long maxInstructions) {
        Objects.requireNonNull(code, "there is no code to run");
        if (maxMemory < 0 || maxInstructions < 0) {
            throw new IllegalArgumentException("a budget cannot be negative");
        }
        if (Meter.class.getClassLoader() != null || !Meter.class.getModule().isNamed()) {
            throw new IllegalStateException("start java with -javaagent:mapbox-meter.jar");
        }
        Setup.prepareForRuns();
        return Runs.run(code, maxMemory, maxInstructions);
    }
}
