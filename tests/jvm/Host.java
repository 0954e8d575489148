import mapbox.meter.Meter;
import mapbox.meter.ResourceLimitException;

/** Makes many runs in one JVM, and prints "NAME: OUTCOME" for each. */
public final class Host {
    static final long MEMORY = 4 << 20;
    static final long INSTRUCTIONS = 1_000_000;
    static final long PLENTY = 2_000_000_000;
    /** An "endless" loop has this many turns, which is far beyond any budget here. */
    static final long ENDLESS = 20_000_000_000L;

    static volatile Object kept;

    interface Code {
        void run() throws Throwable;
    }

    private Host() { }

    public static void main(String[] arguments) throws Exception {
        Loops.all();
        Memory.all();
        Threads.all();
        Generated.all();
        Escapes.all();
        Scripts.all();
        say("host", "alive");
    }

    static void say(String name, Object outcome) {
        System.out.println(name + ": " + outcome);
    }

    static void check(String name, Code code) {
        check(name, MEMORY, INSTRUCTIONS, code);
    }

    static void check(String name, long memory, long instructions, Code code) {
        say(name, outcome(memory, instructions, code));
    }

    static String outcome(long memory, long instructions, Code code) {
        try {
            Meter.run(unchecked(code), memory, instructions);
            return "ok";
        } catch (ResourceLimitException limit) {
            return limit.resource().toString();
        } catch (Throwable failure) {
            return failure.getClass().getSimpleName() + " " + failure.getMessage();
        } finally {
            kept = null;
        }
    }

    static Runnable unchecked(Code code) {
        return () -> {
            try {
                code.run();
            } catch (Throwable failure) {
                Host.<Error>rethrow(failure);
            }
        };
    }

    @SuppressWarnings("unchecked")
    private static <T extends Throwable> void rethrow(Throwable failure) throws T {
        throw (T) failure;
    }

    static long spin(long turns) {
        long sum = 0;
        for (long i = 0; i < turns; i++) {
            sum += i;
        }
        return sum;
    }

    static void forever() {
        spin(ENDLESS);
    }
}
