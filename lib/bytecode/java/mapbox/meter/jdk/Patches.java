package mapbox.meter.jdk;

import static mapbox.meter.count.Runs.JAVA;
import static mapbox.meter.jdk.Patch.PUBLIC;
import static mapbox.meter.jdk.Patch.Place.AFTER;
import static mapbox.meter.jdk.Patch.Place.AROUND;
import static mapbox.meter.jdk.Patch.Place.BEFORE;
import static mapbox.meter.jdk.Patch.Place.FILTER;
import static mapbox.meter.jdk.Patch.Place.FINALLY;
import static mapbox.meter.jdk.Patch.Place.UNLESS;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ForkJoinPool;
import java.util.concurrent.ForkJoinTask;
import java.util.concurrent.FutureTask;
import java.util.concurrent.ThreadPoolExecutor;
import jdk.internal.access.SharedSecrets;

/** Every change that the meter makes to the JDK. Those to one method run in this order. */
final class Patches {
    private static final String NAMED = "Ljava/lang/String;";

    private final List<Patch> list = new ArrayList<>();

    private Patches() { }

    /** What any metered code needs. */
    static List<Patch> essential() {
        Patches patches = new Patches();
        patches.definitions();
        patches.lifetimes();
        patches.refusals();
        if (JAVA >= 21) {
            patches.virtualThreads();
            patches.foreign();
        }
        return patches.list;
    }

    /** What is needed only once threads can be in different accounts. */
    static List<Patch> forRuns() {
        Patches patches = new Patches();
        patches.pools();
        if (JAVA >= 25) {
            patches.timers();
        }
        patches.refuse("java.lang.System", "setSecurityManager(", "set a security manager");
        return patches.list;
    }

    /**
     * All the ways in which a program's bytes reach the JVM as a class. A transformer would miss
     * hidden classes, and if it overflowed the stack the class would be defined as it was.
     */
    private void definitions() {
        String bytes = "defineClass(" + NAMED + "[BIILjava/security/ProtectionDomain;";
        add(ClassLoader.class, bytes, FILTER, "defineByLoader", 0, 1, 5, 3, 4, 2);
        add(ClassLoader.class, bytes, FILTER, "zero", 3);
        add(ClassLoader.class, bytes, FILTER, "length", 2, 4);
        add(ClassLoader.class, "defineClass(" + NAMED + "Ljava/nio/ByteBuffer;", FILTER,
            "moveToHeap", 0, 3, 2);
        add(SharedSecrets.getJavaLangAccess().getClass(),
            "defineClass(Ljava/lang/ClassLoader;Ljava/lang/Class;", FILTER, "defineByLookup",
            2, 3, 7, 4);
        add(ModuleLayer.class, "<init>(", AFTER, "admit", 0);
        if (JAVA >= 25) {
            add(named("java.lang.invoke.MethodHandleProxies"), "ensureAccess(Ljava/lang/Module;",
                BEFORE, "admitModule", 0);
        }
    }

    private void lifetimes() {
        // The constructor that all the others of a platform thread call.
        add(Thread.class, "<init>(Ljava/lang/ThreadGroup;" + (JAVA >= 21
            ? NAMED + "ILjava/lang/Runnable;J"
            : "Ljava/lang/Runnable;" + NAMED + "JLjava/security/AccessControlContext;Z)"),
            AFTER, "own", 0);
        add(Thread.class, "start(", BEFORE, "share");
        add(Thread.class, "start(", BEFORE, "starting", 0);
        add(Thread.class, "exit()", AFTER, "threadEnds");
        add(Thread.class, "dispatchUncaughtException(", UNLESS, "diesQuietly", 1);
        add(named("java.lang.ref.Finalizer"), "register(", UNLESS, "isMetered");
        Class<?> shutdown = named("java.lang.Shutdown");
        add(shutdown, "exit(", BEFORE, "mayExit");
        add(shutdown, "halt(", BEFORE, "jvmEnds");
        add(shutdown, "shutdown(", AFTER, "jvmEnds");
    }

    private void virtualThreads() {
        Class<?> thread = Origins.VIRTUAL_THREAD;
        add(Thread.class, "<init>(" + NAMED + "IZ)", AFTER, "own", 0);
        add(thread, "start(Ljdk/internal/vm/ThreadContainer;)", BEFORE, "share");
        add(thread, "park()", BEFORE, "threadParks");
        add(thread, "parkNanos(", BEFORE, "threadParks");
        add(thread, "run(Ljava/lang/Runnable;)", FINALLY, "threadEnds");
    }

    /** The foreign function and memory API. Reflection reaches it even where it is a preview. */
    private void foreign() {
        add(named("jdk.internal.reflect.Reflection"),
            "ensureNativeAccess(Ljava/lang/Class;Ljava/lang/Class;", BEFORE, "restricted", 0, 1);
        String parameters = "(JJLjdk/internal/foreign/MemorySessionImpl;";
        if (JAVA >= 25) {
            add(named("jdk.internal.foreign.SegmentFactories"),
                "allocateNativeInternal" + parameters, BEFORE, "allocateInArena", 4, 0);
        } else {
            add(named("jdk.internal.foreign.NativeMemorySegmentImpl"),
                "makeNativeSegment" + parameters, BEFORE, "allocateInArena", 4, 0);
        }
    }

    private void refusals() {
        add(ClassLoader.class, "loadLibrary(Ljava/lang/Class;", BEFORE, "loadLibrary", 0, 1);
        if (JAVA < 21) { // Later, these only throw.
            add(Thread.class, "stop(", BEFORE, "refuse", "stop a thread");
            add(Thread.class, "suspend(", BEFORE, "refuse", "suspend a thread");
        }
        if (JAVA >= 25) { // To trace a method, it retransforms the class, and that drops a patch.
            refuse("jdk.jfr.FlightRecorder", "getFlightRecorder(", "use the flight recorder");
        }
        refuse("java.lang.ProcessImpl", "start(", "start a process");
        refuse("sun.misc.Unsafe", PUBLIC, "use sun.misc.Unsafe");
        refuse("sun.misc.Signal", "handle(", "handle a signal");
        refuse("sun.reflect.ReflectionFactory", PUBLIC, "use sun.reflect.ReflectionFactory");
        add(named("sun.instrument.InstrumentationImpl"), "loadAgent(", BEFORE, "refuseJar",
            "Launcher-Agent-Class");
        add(named("sun.launcher.LauncherHelper"), "addExportsOrOpens(", BEFORE, "refuseJar",
            "Add-Opens or Add-Exports");
        refuse("com.sun.management.internal.DiagnosticCommandImpl", "invoke(",
               "give the JVM diagnostic commands");
        refuse("com.sun.management.internal.HotSpotDiagnostic", "dumpHeap(", "dump the heap");
    }

    private void pools() {
        add(ThreadPoolExecutor.class, "<init>(", AFTER, "claim", 0);
        add(ThreadPoolExecutor.class, "runWorker(", AROUND, "enterPool", 0);
        add(ThreadPoolExecutor.class, "execute(", FILTER, "carry", 0, 1);
        add(named(ThreadPoolExecutor.class.getName() + "$Worker"), "<init>(", AFTER, "hire", 1, 0);
        add(FutureTask.class, "<init>(", AFTER, "claim", 0);
        add(FutureTask.class, "run", AROUND, "enterTask", 0);
        add(ForkJoinPool.class, "<init>(I", AFTER, "claim", 0);
        add(ForkJoinPool.class, "runWorker(", AROUND, "enterPool", 0);
        add(ThreadGroup.class, "uncaughtException(", UNLESS, "diesQuietly", 2);
        Class<?> queue = named(ForkJoinPool.class.getName() + "$WorkQueue");
        add(queue, "push(Ljava/util/concurrent/ForkJoinTask;", BEFORE, "push", 1);
        if (JAVA < 21) {
            add(queue, "lockedPush(", BEFORE, "push", 1);
        }
        add(ForkJoinTask.class, "doExec(", AROUND, "enterTask", 0);
        // Each time that CompletableFuture.join is about to wait.
        add(named(CompletableFuture.class.getName() + "$Signaller"), "isReleasable(", AFTER,
            "stopIfOver");
        // Whoever completes a future runs the stages that depend on it.
        add(named(CompletableFuture.class.getName() + "$Completion"), "<init>(", AFTER, "claim", 0);
        for (String stage : List.of("UniApply", "UniAccept", "UniRun", "UniWhenComplete",
                                    "UniHandle", "UniExceptionally", "UniComposeExceptionally",
                                    "UniCompose", "BiApply", "BiAccept", "BiRun", "OrApply",
                                    "OrAccept", "OrRun")) {
            add(named(CompletableFuture.class.getName() + "$" + stage), "tryFire(", AROUND,
                "enterTask", 0);
        }
    }

    /** Threads that serve everyone, though whoever needs one first makes it. */
    private void timers() {
        add(Origins.DELAYED_TASK, "<init>(JJZLjava/lang/Runnable;", AFTER, "delay", 0, 6);
        add(named("java.util.concurrent.DelayScheduler"),
            "loop(Ljava/util/concurrent/ForkJoinPool;)", AROUND, "enterPool", 1);
        add(named("sun.nio.ch.Poller"), "subPollerLoop(", AROUND, "enterPool", 0);
    }

    private void add(Class<?> type, String pattern, Patch.Place place, String hook,
                     Object... arguments) {
        list.add(new Patch(type, pattern, place, hook, arguments));
    }

    /** A runtime without the class's module has nothing to refuse. */
    private void refuse(String name, String pattern, String deed) {
        String parent = name.substring(0, name.lastIndexOf('.'));
        for (Module module : ModuleLayer.boot().modules()) {
            if (module.getPackages().contains(parent)) {
                add(named(name), pattern, BEFORE, "refuse", deed);
            }
        }
    }

    static Class<?> named(String name) {
        try {
            return Class.forName(name, false, null);
        } catch (ClassNotFoundException failure) {
            throw new IllegalStateException("it has no class " + name, failure);
        }
    }
}
