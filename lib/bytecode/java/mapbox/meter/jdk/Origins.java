package mapbox.meter.jdk;

import java.net.URL;
import java.security.CodeSource;
import java.security.ProtectionDomain;
import jdk.internal.loader.BuiltinClassLoader;
import jdk.internal.misc.Unsafe;
import mapbox.meter.count.Runs;

/** Tells the JDK's classes and tasks, which are not metered, from others. A name proves nothing. */
final class Origins {
    /** Each of these classes is null in a JDK that does not need it. */
    static final Class<?> VIRTUAL_THREAD = since(21, "java.lang.VirtualThread");
    static final Class<?> DELAYED_TASK =
        since(25, "java.util.concurrent.DelayScheduler$ScheduledForkJoinTask");

    private static final String TASK = "java.util.concurrent.ForkJoinTask$";
    private static final Class<?> EXECUTED = since(21, TASK + "RunnableExecuteAction");
    private static final Class<?> ADAPTED = since(21, TASK + "AdaptedRunnableAction");
    private static final long IN_EXECUTED = offsetOfRunnable(EXECUTED);
    private static final long IN_ADAPTED = offsetOfRunnable(ADAPTED);

    private Origins() { }

    private static Class<?> since(int version, String name) {
        return Runs.JAVA < version ? null : Patches.named(name);
    }

    private static long offsetOfRunnable(Class<?> task) {
        return task == null ? 0 : Unsafe.getUnsafe().objectFieldOffset(task, "runnable");
    }

    /**
     * Is this how the JDK resumes a virtual thread? That belongs to no run, since the thread has an
     * account of its own. The pool would prove nothing: any code can find it through a carrier.
     */
    static boolean resumesThread(Object runnable) {
        return runnable != null && runnable.getClass().getClassLoader() == null
            && runnable.getClass().getNestHost() == VIRTUAL_THREAD;
    }

    /** Does a task belong to whoever pushes it? A delayed one belongs to whoever made it. */
    static boolean belongsToPusher(Object task) {
        Class<?> type = task.getClass();
        if (type == EXECUTED || type == ADAPTED) {
            long field = type == EXECUTED ? IN_EXECUTED : IN_ADAPTED;
            return !resumesThread(Unsafe.getUnsafe().getReference(task, field));
        }
        return type != DELAYED_TASK;
    }

    static boolean isJdk(Class<?> type) {
        ClassLoader loader = type.getClassLoader();
        return type.getModule().isNamed()
            && (loader == null || isJdk(loader, type.getProtectionDomain()));
    }

    /** Some of the JDK, such as the compiler, shares its loader with the program. */
    static boolean isJdk(ClassLoader loader, ProtectionDomain domain) {
        if (!(loader instanceof BuiltinClassLoader) || domain == null) {
            return false;
        }
        CodeSource source = domain.getCodeSource();
        URL place = source == null ? null : source.getLocation();
        return place != null && place.getProtocol().equals("jrt")
            && (place.getPath().startsWith("/java.") || place.getPath().startsWith("/jdk."));
    }
}
