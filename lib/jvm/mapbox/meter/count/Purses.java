package mapbox.meter.count;

import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import jdk.internal.misc.Unsafe;
import jdk.internal.vm.annotation.DontInline;
import jdk.internal.vm.annotation.ForceInline;
import jdk.internal.vm.annotation.Hidden;
import mapbox.meter.Tab;

/**
 * Finds each thread's purse. A ThreadLocal would be slower, and pools erase them. Threads are known
 * by a field, since a program can override getId and hashCode.
 */
public final class Purses {
    private static final Unsafe UNSAFE = Unsafe.getUnsafe();
    private static final long ID = UNSAFE.objectFieldOffset(Thread.class, "tid");
    private static final int SLOTS = 1024;
    private static final Tab[] RECENT = new Tab[SLOTS];
    private static final Map<Long, Tab> ALL = new ConcurrentHashMap<>();

    /** For the thread that started the JVM, compiled code needs only these constants. */
    private static final Thread MAIN_THREAD = Thread.currentThread();
    private static final Tab MAIN = find(MAIN_THREAD);

    private Purses() { }

    /** The calling thread's. */
    @ForceInline
    @Hidden
    public static Tab current() {
        Thread thread = Thread.currentThread();
        return thread == MAIN_THREAD ? MAIN : recent(thread);
    }

    static Purse mine() {
        return current();
    }

    static Iterable<? extends Purse> all() {
        return ALL.values();
    }

    @ForceInline
    static long idOf(Thread thread) {
        return UNSAFE.getLong(thread, ID);
    }

    /** The calling thread is ending. */
    public static void retire() {
        long id = idOf(Thread.currentThread());
        Purse purse = ALL.get(id);
        if (purse != null) {
            purse.moveTo(Account.HOST);
            ALL.remove(id);
            RECENT[(int) id & SLOTS - 1] = null;
        }
    }

    @Hidden
    private static Tab recent(Thread thread) {
        Tab tab = RECENT[(int) idOf(thread) & SLOTS - 1];
        return tab != null && ((Purse) tab).thread == thread ? tab : find(thread);
    }

    @DontInline
    private static Tab find(Thread thread) {
        long id = idOf(thread);
        Tab tab = ALL.get(id);
        if (tab == null) {
            tab = new Tab(Key.VALUE);
            Account account = Owners.of(thread, Runs.base());
            if (!ALL.isEmpty()) {
                account.outermost.shared = true;
            }
            ((Purse) tab).moveTo(account);
            ALL.put(id, tab);
        }
        RECENT[(int) id & SLOTS - 1] = tab;
        return tab;
    }
}
