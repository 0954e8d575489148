package mapbox.meter.count;

import java.io.DataInputStream;
import java.io.FileInputStream;
import java.io.IOException;
import jdk.internal.vm.annotation.ForceInline;
import jdk.internal.vm.annotation.Hidden;

/** A secret constant by which rewritten code is known. The JIT compiler folds the check away. */
public final class Key {
    public static final long VALUE = choose();

    private Key() { }

    /** Throws unless this is the key. */
    @ForceInline
    @Hidden
    public static void check(long key) {
        if (key != VALUE) {
            throw new SecurityException("only the meter may keep a tab");
        }
    }

    private static long choose() {
        try (DataInputStream in = new DataInputStream(new FileInputStream("/dev/urandom"))) {
            return in.readLong();
        } catch (IOException failure) {
            throw new IllegalStateException("cannot read /dev/urandom", failure);
        }
    }
}
