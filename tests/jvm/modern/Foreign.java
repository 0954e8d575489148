import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.SymbolLookup;
import java.lang.foreign.ValueLayout;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandleProxies;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import jdk.jfr.Recording;

/** The foreign function and memory API, and the JDK's newer ways to make or change a class. */
public final class Foreign {
    private static final int MIB = 1 << 20;

    private Foreign() { }

    /** The JDK implements this in a module of its own making. */
    public interface Spinner {
        long spin(long turns);
    }

    static void all() throws ReflectiveOperationException {
        Linker linker = Linker.nativeLinker();
        FunctionDescriptor plain = FunctionDescriptor.ofVoid();
        MethodHandle nothing = MethodHandles.empty(MethodType.methodType(void.class));
        Escapes.both("downcall", () -> linker.downcallHandle(plain));
        Escapes.both("reflected downcall", () ->
            Linker.class.getMethod("downcallHandle", FunctionDescriptor.class,
                                   Linker.Option[].class)
                .invoke(linker, plain, new Linker.Option[0]));
        Escapes.both("upcall", () -> linker.upcallStub(nothing, plain, Arena.global()));
        Escapes.both("library lookup", () ->
            SymbolLookup.libraryLookup("libm.so.6", Arena.global()));
        Escapes.both("reinterpret", () -> MemorySegment.NULL.reinterpret(1));
        Escapes.both("target layout", () ->
            ValueLayout.ADDRESS.withTargetLayout(ValueLayout.JAVA_INT));
        Host.check("flight recorder", () -> new Recording().close());

        arenas("small arena", 1, 3);
        arenas("large arena", 1, 5);
        arenas("closed arenas", 5, 3);

        MethodHandle spin = MethodHandles.lookup().findStatic(
            Host.class, "spin", MethodType.methodType(long.class, long.class));
        Host.check("short handle's proxy", () ->
            MethodHandleProxies.asInterfaceInstance(Spinner.class, spin).spin(10));
        Host.check("handle's proxy", () ->
            MethodHandleProxies.asInterfaceInstance(Spinner.class, spin).spin(Host.ENDLESS));
    }

    private static void arenas(String name, int count, int mebibytes) {
        Host.check(name, () -> {
            for (int i = 0; i < count; i++) {
                try (Arena arena = Arena.ofConfined()) {
                    for (int j = 0; j < mebibytes; j++) {
                        arena.allocate(MIB).set(ValueLayout.JAVA_INT, 0, j);
                    }
                }
            }
        });
    }
}
