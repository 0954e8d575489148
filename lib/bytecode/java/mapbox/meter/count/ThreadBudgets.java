package mapbox.meter.count;

import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import jdk.internal.misc.Unsafe;
import jdk.internal.vm.annotation.DontInline;
import jdk.internal.vm.annotation.ForceInline;
import jdk.internal.vm.annotation.Hidden;
import mapbox.meter.MeterHooks;

/**
 * Finds each thread's ThreadBudget. A ThreadLocal would be slower, and pools erase them. Threads
 * are known by a field, since a program can override getId and hashCode.
 */
public final class ThreadBudgets {
    private static final Unsafe UNSAFE = Unsafe.getUnsafe();
    private static final long ID = UNSAFE.objectFieldOffset(Thread.class, "tid");
    private static final int SLOTS = 1024;
    private static final MeterHooks[] RECENT = new MeterHooks[SLOTS];
    private static final Map<Long, MeterHooks> ALL = new ConcurrentHashMap<>();

    /** For the thread that started the JVM, compiled code needs only these constants. */
    private static final Thread MAIN_THREAD = Thread.currentThread();
    private static final MeterHooks MAIN = find(MAIN_THREAD);

    private ThreadBudgets() { }

    /** The calling thread's. */
    @ForceInline
    @Hidden
    public static MeterHooks current() {
        Thread thread = Thread.currentThread();
        return thread == MAIN_THREAD ? MAIN : recent(thread);
    }

    static ThreadBudget mine() {
        return current();
    }

    static Iterable<? extends ThreadBudget> all() {
        return ALL.values();
    }

    @ForceInline
    static long idOf(Thread thread) {
        return UNSAFE.getLong(thread, ID);
    }

    /** See ThreadBudget.chargeOffHeap. */
    public static void chargeOffHeap(Object holder, long bytes) {
        mine().chargeOffHeap(holder, bytes);
    }

    /** The calling thread is about to wait. */
    public static void rest() {
        ThreadBudget budget = ALL.get(idOf(Thread.currentThread()));
        if (budget != null) {
            budget.rest();
        }
    }

    /** The calling thread is ending. */
    public static void retire() {
        ThreadBudget.pin();
        try {
            long id = idOf(Thread.currentThread());
            ThreadBudget lease = ALL.get(id);
            if (lease != null) {
                lease.moveTo(Account.HOST);
                ALL.remove(id);
                RECENT[(int) id & SLOTS - 1] = null;
            }
        } finally {
            ThreadBudget.unpin();
        }
    }

    @Hidden
    private static MeterHooks recent(Thread thread) {
        MeterHooks hooks = RECENT[(int) idOf(thread) & SLOTS - 1];
        return hooks != null && ((ThreadBudget) hooks).thread == thread ? hooks : find(thread);
    }

    @DontInline
    private static MeterHooks find(Thread thread) {
        ThreadBudget.pin();
        try {
            long id = idOf(thread);
            MeterHooks hooks = ALL.get(id);
            if (hooks == null) {
                hooks = new MeterHooks(Key.VALUE);
                Account account = Owners.of(thread, Runs.base());
                if (!ALL.isEmpty()) {
                    account.outermost.shared = true;
                }
                ((ThreadBudget) hooks).moveTo(account);
                ALL.put(id, hooks);
            }
            RECENT[(int) id & SLOTS - 1] = hooks;
            return hooks;
        } finally {
            ThreadBudget.unpin();
        }
    }
}
