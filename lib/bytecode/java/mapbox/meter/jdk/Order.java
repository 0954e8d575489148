package mapbox.meter.jdk;

import java.lang.instrument.Instrumentation;
import java.lang.instrument.UnmodifiableClassException;
import java.lang.reflect.Field;
import java.util.Map;
import java.util.Set;
import jdk.internal.misc.Unsafe;

/**
 * The JDK shuffles the order of Set.of and Map.of by the clock, and a search through one would cost
 * more on some runs than on others. Only iteration uses the salt, so existing sets stay valid.
 */
final class Order {
    private Order() { }

    static void fix(Instrumentation jvm) {
        Unsafe unsafe = Unsafe.getUnsafe();
        Class<?> holder = Set.of().getClass().getNestHost();
        try {
            Field salt = holder.getDeclaredField("SALT32L");
            Field reverse = holder.getDeclaredField("REVERSE");
            unsafe.putLong(unsafe.staticFieldBase(salt), unsafe.staticFieldOffset(salt), 0);
            unsafe.putBoolean(unsafe.staticFieldBase(reverse), unsafe.staticFieldOffset(reverse),
                              true);
            // This discards any compiled code that holds the old values as constants.
            jvm.retransformClasses(Set.of(1).getClass(), Set.of(1).iterator().getClass(),
                                   Set.of(1, 2, 3).iterator().getClass(),
                                   Map.of(1, 1, 2, 2).entrySet().iterator().getClass());
        } catch (NoSuchFieldException | UnmodifiableClassException failure) {
            throw new IllegalStateException("the order of its sets cannot be fixed", failure);
        }
    }
}
