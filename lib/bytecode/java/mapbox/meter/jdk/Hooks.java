package mapbox.meter.jdk;

import java.nio.ByteBuffer;
import java.security.ProtectionDomain;
import java.util.Arrays;
import java.util.Objects;
import java.util.Set;
import jdk.internal.access.SharedSecrets;
import jdk.internal.misc.Unsafe;
import mapbox.meter.count.Account;
import mapbox.meter.count.Program;
import mapbox.meter.count.ThreadBudgets;
import mapbox.meter.count.Runs;
import mapbox.meter.count.Stop;
import mapbox.meter.rewrite.Rewriter;

/** What the patched JDK calls. No other code can, since the package is exported to it alone. */
public final class Hooks {
    /** The JDK's own libraries that load others or reach into a JVM. */
    private static final Set<String> LOADERS = Set.of("attach", "j2gss", "j2pcsc", "j2pkcs11",
                                                      "saproc");
    /** Among the flags of a class that a Lookup defines. */
    private static final int HIDDEN = 2;
    private static final int OWN_ERROR = 125;
    private static final Unsafe UNSAFE = Unsafe.getUnsafe();

    private Hooks() { }

    /** For ClassLoader.defineClass: the class to be defined instead. */
    public static byte[] defineByLoader(ClassLoader loader, String name, ProtectionDomain domain,
                                        int offset, int length, byte[] bytes) {
        Objects.checkFromIndexSize(offset, length, bytes.length);
        byte[] code = Arrays.copyOfRange(bytes, offset, offset + length);
        return Origins.isJdk(loader, domain) ? code : Rewriter.rewrite(name, code);
    }

    /** The offset that goes with defineByLoader's result. */
    public static int zero(int offset) {
        return 0;
    }

    /** The length that goes with it. */
    public static int length(byte[] code, int length) {
        return code.length;
    }

    /** A direct buffer goes straight to the JVM, but one in the heap by defineByLoader. */
    public static ByteBuffer moveToHeap(ClassLoader loader, ProtectionDomain domain,
                                        ByteBuffer buffer) {
        if (!buffer.isDirect() || Origins.isJdk(loader, domain)) {
            return buffer;
        }
        return ByteBuffer.allocate(buffer.remaining()).put(buffer.duplicate()).flip();
    }

    /** For Lookup.defineClass, hidden classes and lambdas. */
    public static byte[] defineByLookup(Class<?> host, String name, int flags, byte[] code) {
        boolean open = host.getModule().isOpen(host.getPackageName());
        if (Origins.isJdk(host) && (!open || (flags & HIDDEN) != 0)) {
            return code;
        }
        // Anyone can have a Lookup in an open package, and the boot loader verifies nothing.
        if (host.getClassLoader() == null) {
            refuse("define a class in " + host.getPackageName());
        }
        return Rewriter.rewrite(name, code.clone());
    }

    /** Lets the rewritten classes of a layer's modules link to the meter. */
    public static void admit(ModuleLayer layer) {
        for (Module module : layer.modules()) {
            admitModule(module);
        }
    }

    /** The same, for a module that the JDK makes outside any layer. */
    public static void admitModule(Module module) {
        SharedSecrets.getJavaLangAccess().addReads(module, Hooks.class.getModule());
    }

    /** Throws if the calling thread has a budget. */
    public static void refuse(String deed) {
        if (Runs.isMetered()) {
            throw new SecurityException("metered code may not " + deed);
        }
    }

    /** The launcher would hide an exception, and none of the program has run yet. */
    public static void refuseJar(String attribute) {
        if (Runs.isMetered()) {
            System.err.println("mapbox: cannot count the instructions of a jar with " + attribute);
            Runtime.getRuntime().halt(OWN_ERROR);
        }
    }

    /** The library is a name or a File. */
    public static void loadLibrary(Class<?> caller, Object library) {
        if (caller == null || !Origins.isJdk(caller) || LOADERS.contains(library)) {
            refuse("load a native library");
        }
    }

    /**
     * Before a restricted method of the owner's. The two are the same when the JVM binds a native
     * method to a library that is loaded already.
     */
    public static void restricted(Class<?> caller, Class<?> owner) {
        if (caller == null || caller != owner && !Origins.isJdk(caller)) {
            refuse(owner == System.class || owner == Runtime.class ? "load a native library"
                   : "call a restricted method of " + owner.getName());
        }
    }

    /** The heap's size does not bound an arena, so its memory is charged like an array's. */
    public static void allocateInArena(Object arena, long bytes) {
        ThreadBudgets.chargeOffHeap(arena, bytes);
    }

    /** A whole program may end the JVM, but a run must leave its host running. */
    public static void mayExit() {
        if (Runs.isInRun() && !Program.isExhausted()) {
            refuse("end the JVM");
        }
    }

    /** The last that happens in Java, after any shutdown hooks. */
    public static void jvmEnds() {
        mayExit();
        Program.record();
    }

    /** A thread's last step. */
    public static void threadEnds() {
        ThreadBudgets.retire();
    }

    /** A virtual thread is about to wait. */
    public static void threadParks() {
        ThreadBudgets.rest();
    }

    /** Is the failure that ends this thread not worth a stack trace? */
    public static boolean diesQuietly(Throwable failure) {
        if (Runs.comesOfFullHeap(failure)) {
            Program.heapIsFull();
        }
        return failure instanceof Stop || Runs.isOver();
    }

    /** A finalizer would run in a thread of the host's, at no fixed time. */
    public static boolean isMetered() {
        return Runs.isMetered();
    }

    /** See Runs.own. */
    public static void own(Object thread) {
        Runs.own(thread);
    }

    /** See Runs.hire. */
    public static void hire(Object pool, Object worker) {
        long field = UNSAFE.objectFieldOffset(worker.getClass(), "thread");
        Runs.hire(pool, (Thread) UNSAFE.getReference(worker, field));
    }

    /** See Runs.starting. */
    public static void starting(Thread thread) {
        Runs.starting(thread);
    }

    /** See Runs.stopIfOver. */
    public static void stopIfOver() {
        Runs.stopIfOver();
    }

    /** See Runs.share. */
    public static void share() {
        Runs.share();
    }

    /** For a task or a pool, which may reach a thread that is running already. */
    public static void claim(Object work) {
        Runs.share();
        Runs.own(work);
    }

    /** A task goes into the queue of a ForkJoinPool. */
    public static void push(Object task) {
        if (task != null && Origins.belongsToPusher(task)) {
            claim(task);
        }
    }

    /** A task has been made for a ForkJoinPool to run later. */
    public static void delay(Object task, Runnable action) {
        if (!Origins.resumesThread(action)) {
            claim(task);
        }
    }

    /** See Runs.carry. */
    public static Runnable carry(Object pool, Runnable task) {
        return Runs.carry(pool, task);
    }

    /** See Runs.enterTask. */
    public static Object enterTask(Object task) {
        return Runs.enterTask(task);
    }

    /** See Runs.enterPool. */
    public static Object enterPool(Object pool) {
        return Runs.enterPool(pool);
    }

    /** See Runs.leave. */
    public static void leave(Object previous) {
        Runs.leave((Account) previous);
    }
}
