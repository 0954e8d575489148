package mapbox.meter.count;

import java.lang.instrument.Instrumentation;
import jdk.internal.misc.Unsafe;
import jdk.internal.vm.annotation.ForceInline;

/** The bytes that objects take in this JVM's heap. */
public final class Sizes {
    public static final int REFERENCE = Unsafe.ARRAY_OBJECT_INDEX_SCALE;

    private static final Instrumentation JVM = Runs.instrumentation();
    private static final int ALIGNMENT = 8;
    /** More than any heap, and too little to overflow a sum. */
    static final long ENORMOUS = 1L << 60;
    private static final long HEADER = JVM.getObjectSize(new long[0]);

    /** Reflection would load the class of every field, so a blank instance is measured instead. */
    private static final ClassValue<Long> INSTANCES = new ClassValue<>() {
        @Override
        protected Long computeValue(Class<?> type) {
            try {
                return of(Unsafe.getUnsafe().allocateInstance(type));
            } catch (InstantiationException expected) {
                return 0L; // The instruction itself is about to fail.
            }
        }
    };

    private Sizes() { }

    /** Of one object, without what it refers to. */
    @ForceInline
    public static long of(Object object) {
        return JVM.getObjectSize(object);
    }

    /** Of an object that is yet to be made. */
    public static long ofInstance(Class<?> type) {
        ThreadBudget.pin();
        try {
            return INSTANCES.get(type);
        } finally {
            ThreadBudget.unpin();
        }
    }

    /** Of one element in an array of this type. */
    public static int ofElement(Class<?> type) {
        return type == null || !type.isPrimitive() ? REFERENCE
                                                   : ofElement(type.descriptorString().charAt(0));
    }

    /** The same, from the first letter of the type's descriptor. */
    public static int ofElement(char letter) {
        return switch (letter) {
            case 'Z', 'B' -> Byte.BYTES;
            case 'C', 'S' -> Short.BYTES;
            case 'I', 'F' -> Integer.BYTES;
            case 'J', 'D' -> Long.BYTES;
            default -> REFERENCE;
        };
    }

    /** Of an array; 0 if it cannot be made. */
    @ForceInline
    public static long ofArray(int length, int element) {
        long bytes = HEADER + (long) length * element;
        return length < 0 ? 0 : bytes + ALIGNMENT - 1 & -ALIGNMENT;
    }

    /** Of an array and those in it. The JVM makes the outer ones before it sees a bad length. */
    public static long ofArrays(int[] lengths, int element) {
        long total = 0;
        for (int i = lengths.length - 1; i >= 0; i--) {
            int length = Math.max(0, lengths[i]);
            long rows = length > 0 && total > ENORMOUS / length ? ENORMOUS : total * length;
            total = rows + ofArray(length, i == lengths.length - 1 ? element : REFERENCE);
        }
        return total;
    }
}
