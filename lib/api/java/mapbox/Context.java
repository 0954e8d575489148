package mapbox;

import java.io.IOException;

/**
 * A world that single threads enter and leave, for a program that runs under mapbox. Each method is
 * the C function of the same name in libmapbox(3), and throws where that fails.
 */
public final class Context implements AutoCloseable {
    /** Whether changes go to the real files, or stay in the context. */
    public enum Mode { OFF, SIMULATE }

    static {
        System.loadLibrary("mapbox-jni");
    }

    private final int number;

    private Context(int number) {
        this.number = number;
    }

    public static Context create(Mode mode) throws IOException {
        return new Context(nativeCreate(mode == Mode.SIMULATE));
    }

    /** Puts the calling thread, and the threads that it then starts, in this context. */
    public void enter() throws IOException {
        nativeEnter(number);
    }

    /** Takes the calling thread out of its context. */
    public static void leave() throws IOException {
        nativeLeave();
    }

    public void commit() throws IOException {
        nativeCommit(number);
    }

    public void destroy() throws IOException {
        nativeDestroy(number);
    }

    /** Destroys the context, which the calling thread first leaves if it is in it. */
    @Override
    public void close() throws IOException {
        if (nativeCurrent() == number) {
            leave();
        }
        destroy();
    }

    private static native int nativeCreate(boolean simulate) throws IOException;
    private static native int nativeEnter(int context) throws IOException;
    private static native int nativeLeave() throws IOException;
    private static native int nativeCurrent() throws IOException;
    private static native int nativeCommit(int context) throws IOException;
    private static native int nativeDestroy(int context) throws IOException;
}
