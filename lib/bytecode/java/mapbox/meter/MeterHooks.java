package mapbox.meter;

import java.util.concurrent.locks.Lock;
import jdk.internal.vm.annotation.ForceInline;
import jdk.internal.vm.annotation.Hidden;
import mapbox.meter.count.Key;
import mapbox.meter.count.Sizes;
import mapbox.meter.count.ThreadBudget;
import mapbox.meter.count.ThreadBudgets;

/**
 * What rewritten code calls. Each method fetches its thread's MeterHooks once, into a local
 * variable that the original code cannot name. Other code can have no MeterHooks, since it lacks
 * the key.
 */
public final class MeterHooks extends ThreadBudget {
    /** Only for ThreadBudgets. */
    public MeterHooks(long key) {
        Key.check(key);
    }

    /** The calling thread's. */
    @ForceInline
    @Hidden
    public static MeterHooks of(long key) {
        Key.check(key);
        return ThreadBudgets.current();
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
    public static Object locking(Object lock, MeterHooks hooks) {
        return hooks.takeInRun(lock);
    }

    /** After Lock.lock. */
    public static void locked(Object taken) {
        if (taken != null) {
            ((Lock) taken).unlock();
        }
    }

    /** Before an object is made. */
    @ForceInline
    public static void object(Class<?> type, MeterHooks hooks) {
        if (hooks.weighing) {
            hooks.reserve(Sizes.ofInstance(type));
        }
    }

    /** Before an array is made, with elements of so many bytes. */
    @ForceInline
    public static void array(int length, int element, MeterHooks hooks) {
        if (hooks.weighing) {
            hooks.reserve(Sizes.ofArray(length, element));
        }
    }

    /** Before Array.newInstance with one length. */
    public static void array(Class<?> component, int length, MeterHooks hooks) {
        array(length, Sizes.ofElement(component), hooks);
    }

    /** Before an array of arrays is made. The innermost have elements of so many bytes. */
    public static void arrays(int[] lengths, int element, MeterHooks hooks) {
        if (hooks.weighing && lengths != null) {
            hooks.reserve(Sizes.ofArrays(lengths, element));
        }
    }

    /** Before Array.newInstance with several lengths. */
    public static void arrays(Class<?> component, int[] lengths, MeterHooks hooks) {
        arrays(lengths, Sizes.ofElement(component), hooks);
    }

    /** Before an object or an array is cloned. */
    public static void copy(Object original, MeterHooks hooks) {
        if (hooks.weighing && original != null) {
            hooks.reserve(Sizes.of(original));
        }
    }

    /** After an object or an array was made. */
    @ForceInline
    public static void made(Object object, MeterHooks hooks) {
        if (hooks.weighing && object != null) {
            hooks.spend(object, Sizes.of(object));
        }
    }

    /** After an array of arrays was made, which as yet holds nothing else. */
    public static void madeAll(Object array, MeterHooks hooks) {
        made(array, hooks);
        if (hooks.weighing && array instanceof Object[] rows && rows.length > 0
                && rows[0] != null) {
            for (Object row : rows) {
                madeAll(row, hooks);
            }
        }
    }
}
