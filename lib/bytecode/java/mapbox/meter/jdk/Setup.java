package mapbox.meter.jdk;

import java.io.IOException;
import java.lang.instrument.Instrumentation;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ForkJoinPool;
import jdk.internal.loader.BuiltinClassLoader;
import jdk.internal.misc.Unsafe;
import mapbox.meter.count.Program;
import mapbox.meter.count.Runs;

/** Puts the meter to work: for a host that will call Meter.run, or for a whole program. */
public final class Setup {
    private static Instrumentation jvm;
    private static boolean hosting;
    private static volatile boolean readyForRuns;

    private Setup() { }

    /** Is called once, before the program's first class is loaded. A host gives no options. */
    public static void start(String options, Instrumentation instrumentation) throws IOException {
        jvm = instrumentation;
        hosting = options == null || options.isEmpty();
        Runs.start(jvm, hosting ? null : Program.open(options));
        Hooks.admit(ModuleLayer.boot());
        Patcher.apply(jvm, Patches.essential(), hosting);
        if (hosting) {
            prepareForRuns();
            return;
        }
        Order.fix(jvm);
        for (Class<?> type : jvm.getAllLoadedClasses()) {
            if (type.getClassLoader() instanceof BuiltinClassLoader && !type.isArray()
                && !Origins.isJdk(type)) {
                throw new IllegalStateException(type.getName() + " was loaded before the meter");
            }
        }
    }

    /** Most whole programs never call Meter.run, and start sooner without this. */
    public static void prepareForRuns() {
        if (!readyForRuns) {
            patchForRuns();
        }
    }

    private static synchronized void patchForRuns() {
        if (readyForRuns) {
            return;
        }
        // The JDK's shared pools must not belong to whichever run uses them first.
        ForkJoinPool.commonPool();
        if (Runs.JAVA < 25) {
            Unsafe.getUnsafe().ensureClassInitialized(
                Patches.named(CompletableFuture.class.getName() + "$Delayer"));
        }
        if (Runs.JAVA >= 21) {
            Unsafe.getUnsafe().ensureClassInitialized(Origins.VIRTUAL_THREAD);
        }
        Patcher.apply(jvm, Patches.forRuns(), hosting);
        readyForRuns = true;
    }
}
