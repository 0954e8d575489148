package stub;

/** Stands for jdk.internal.vm.Continuation, which JDK 17 lacks. Bundle puts the real name in. */
public final class Continuation {
    private Continuation() { }

    /** Keeps the calling virtual thread on its carrier. Calls nest. */
    public static native void pin();

    /** Undoes one pin. */
    public static native void unpin();
}
