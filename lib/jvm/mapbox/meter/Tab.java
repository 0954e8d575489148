package mapbox.meter;

import java.util.concurrent.locks.Lock;
import jdk.internal.vm.annotation.ForceInline;
import jdk.internal.vm.annotation.Hidden;
import mapbox.meter.count.Key;
import mapbox.meter.count.Purse;
import mapbox.meter.count.Purses;
import mapbox.meter.count.Sizes;

/**
 * What rewritten code calls. Each method fetches its thread's tab once, into a local variable that
 * the original code cannot name. Other code can have no tab, since it lacks the key.
 */
public final class Tab extends Purse {
    /** Only for Purses. */
    public Tab(long key) {
        Key.check(key);
    }

    /** The calling thread's. */
    @ForceInline
    @Hidden
    public static Tab of(long key) {
        Key.check(key);
        return Purses.current();
    }

    /** Before a basic block of so many instructions. */
    @ForceInline
    @Hidden
    public void block(int length) {
        int cost = length & 0xFFFF;
        if (fuel < cost) {
            refuel(cost);
        }
        fuel -= cost;
    }

    /** The same, for the first block of an exception handler. */
    @Hidden
    public void handler(int length) {
        dropLeaseIfOver();
        block(length);
    }

    /** Before Lock.lock. Returns what to pass to locked. */
    public static Object locking(Object lock, Tab tab) {
        return tab.takeInRun(lock);
    }

    /** After Lock.lock. */
    public static void locked(Object taken) {
        if (taken != null) {
            ((Lock) taken).unlock();
        }
    }

    /** Before an object is made. */
    @ForceInline
    public static void object(Class<?> type, Tab tab) {
        if (tab.weighing) {
            tab.reserve(Sizes.ofInstance(type));
        }
    }

    /** Before an array is made, with elements of so many bytes. */
    @ForceInline
    public static void array(int length, int element, Tab tab) {
        if (tab.weighing) {
            tab.reserve(Sizes.ofArray(length, element));
        }
    }

    /** Before Array.newInstance with one length. */
    public static void array(Class<?> component, int length, Tab tab) {
        array(length, Sizes.ofElement(component), tab);
    }

    /** Before an array of arrays is made. The innermost have elements of so many bytes. */
    public static void arrays(int[] lengths, int element, Tab tab) {
        if (tab.weighing && lengths != null) {
            tab.reserve(Sizes.ofArrays(lengths, element));
        }
    }

    /** Before Array.newInstance with several lengths. */
    public static void arrays(Class<?> component, int[] lengths, Tab tab) {
        arrays(lengths, Sizes.ofElement(component), tab);
    }

    /** Before an object or an array is cloned. */
    public static void copy(Object original, Tab tab) {
        if (tab.weighing && original != null) {
            tab.reserve(Sizes.of(original));
        }
    }

    /** After an object or an array was made. */
    @ForceInline
    public static void made(Object object, Tab tab) {
        if (tab.weighing && object != null) {
            tab.spend(object, Sizes.of(object));
        }
    }

    /** After an array of arrays was made, which as yet holds nothing else. */
    public static void madeAll(Object array, Tab tab) {
        made(array, tab);
        if (tab.weighing && array instanceof Object[] rows && rows.length > 0 && rows[0] != null) {
            for (Object row : rows) {
                madeAll(row, tab);
            }
        }
    }
}
