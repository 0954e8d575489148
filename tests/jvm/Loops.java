import mapbox.meter.Meter;

/** Code that tries to go on after its instructions have run out. */
final class Loops {
    private static final Object OUTER = new Object();
    private static final Object INNER = new Object();

    private Loops() { }

    private static final class Slow {
        static final long VALUE = Host.spin(Host.ENDLESS);
    }

    private static final class Quick {
        static final long VALUE = Host.spin(10);
    }

    static void all() {
        Runnable thousand = () -> Host.spin(1000);
        long cost = Meter.run(thousand, 0, Long.MAX_VALUE);
        Host.say("cost of 1000 more turns", Meter.run(() -> Host.spin(2000), 0, 1 << 20) - cost);
        Host.say("exact budget", Meter.run(thousand, 0, cost) == cost);
        long wrapped = Meter.run(Host.unchecked(thousand::run), 0, Long.MAX_VALUE);
        Host.check("one instruction short", 0, wrapped - 1, thousand::run);
        Host.check("loop", Host::forever);
        Host.check("short catch loop", () -> catching(10));
        Host.check("catch loop", () -> catching(Host.ENDLESS));
        Host.check("short finally loop", () -> finishing(5));
        Host.check("finally loop", () -> finishing(60));
        Host.check("short synchronized loop", () -> locking(10));
        Host.check("synchronized loop", () -> locking(Host.ENDLESS));
        Host.say("monitors held", Thread.holdsLock(OUTER) || Thread.holdsLock(INNER));
        Host.check("short initialiser", () -> Host.kept = Quick.VALUE);
        Host.check("initialiser", () -> Host.kept = Slow.VALUE);
        Host.check("recursion", 0, Host.PLENTY, () -> descend(Integer.MAX_VALUE));
        Host.check("caught recursion", 0, 25_000, () -> bounce(Integer.MAX_VALUE));
        Host.check("own exception", () -> Integer.parseInt("x"));
        nested();
        for (int i = 0; i < 20_000; i++) {
            locking(2);
        }
    }

    private static void nested() {
        Host.check("inner run is short", () ->
            Host.say("inner run", Host.outcome(Host.MEMORY, 1000, Host::forever)));
        Host.check("inner run asks for more", () ->
            Meter.run(Host::forever, Long.MAX_VALUE, Long.MAX_VALUE));
        Host.check("inner run asks for more memory", () ->
            Meter.run(() -> Host.kept = new byte[8 << 20], Long.MAX_VALUE, Long.MAX_VALUE));
        Host.check("many inner runs", () -> {
            for (int i = 0; i < 1000; i++) {
                Host.outcome(0, 10_000, Host::forever);
            }
        });
        Host.check("negative budget", () -> Meter.run(Host::forever, 0, -1));
    }

    private static void catching(long turns) {
        for (long i = 0; i < turns; i++) {
            try {
                try {
                    Host.spin(turns);
                } catch (Throwable first) {
                    Host.spin(turns);
                }
            } catch (Throwable second) {
                continue;
            }
        }
    }

    private static void finishing(int depth) {
        if (depth > 0) {
            try {
                finishing(depth - 1);
            } finally {
                finishing(depth - 1);
            }
        }
    }

    private static void locking(long turns) {
        synchronized (OUTER) {
            for (long i = 0; i < turns; i++) {
                try {
                    synchronized (INNER) {
                        for (long j = 0; j < turns; j++) {
                            Host.kept = INNER;
                        }
                    }
                } catch (Throwable failure) {
                    continue;
                }
            }
        }
    }

    private static int descend(int depth) {
        return depth == 0 ? 0 : descend(depth - 1) + 1;
    }

    private static void bounce(int depth) {
        try {
            if (depth > 0) {
                bounce(depth - 1);
            }
        } catch (Throwable failure) {
            bounce(depth - 1);
        }
    }
}
