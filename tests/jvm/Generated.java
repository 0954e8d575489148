import static org.objectweb.asm.Opcodes.ACC_PUBLIC;
import static org.objectweb.asm.Opcodes.ACC_STATIC;

import java.lang.invoke.MethodHandles;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Proxy;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.function.Consumer;
import java.util.function.Function;
import org.objectweb.asm.ClassWriter;
import org.objectweb.asm.Label;
import org.objectweb.asm.MethodVisitor;
import org.objectweb.asm.Opcodes;

/** Classes made at run time, with an ASM of the program's own. Each has a method go(int turns). */
final class Generated {
    private static final int ENDLESS = Integer.MAX_VALUE;

    private Generated() { }

    private static final class Loader extends ClassLoader {
        Loader() {
            super(null);
        }

        Class<?> fromArray(byte[] code) {
            byte[] padded = new byte[code.length + 2];
            System.arraycopy(code, 0, padded, 1, code.length);
            return defineClass(null, padded, 1, code.length);
        }

        Class<?> fromBuffer(byte[] code) {
            return defineClass(null, ByteBuffer.allocateDirect(code.length).put(code).flip(), null);
        }
    }

    private interface Definer {
        Class<?> define(byte[] code) throws Exception;
    }

    static void all() {
        Definer loader = code -> new Loader().fromArray(code);
        byte[] loop = make("Loop", Opcodes.V17, Generated::loop);
        both("defineClass", loader, loop);
        both("direct buffer", code -> new Loader().fromBuffer(code), loop);
        both("Lookup.defineClass", MethodHandles.lookup()::defineClass, loop);
        both("hidden class", code ->
            MethodHandles.lookup().defineHiddenClass(code, true).lookupClass(), loop);
        both("JDK's name", loader, make("jdk/internal/Loop", Opcodes.V17, Generated::loop));
        both("subroutine", loader, make("Old", Opcodes.V1_2, Generated::subroutine));
        both("handler that covers itself", loader, make("Self", Opcodes.V17, Generated::rethrow));
        both("class defined on a full stack", Generated::defineDeep, loop);
        Host.check("proxy", () -> ((Runnable) Proxy.newProxyInstance(Host.class.getClassLoader(),
            new Class<?>[] {Runnable.class}, (self, method, none) -> Host.spin(ENDLESS))).run());

        Function<Integer, byte[]> branches = n -> make("Big", Opcodes.V1_5, m -> branches(m, n));
        byte[] fitting = branches.apply(4000);
        byte[] swelling = branches.apply(12_000);
        byte[] future = loop.clone();
        future[7] = 99;
        byte[] grasping = make("Grasp", Opcodes.V1_5, m -> m.visitVarInsn(Opcodes.ALOAD, 2));
        byte[] impostor = make("mapbox/meter/MeterHooks", Opcodes.V17, Generated::loop);
        Host.check("large method", () -> go(loader.define(fitting), 1));
        Host.check("too large method", () -> loader.define(swelling));
        Host.check("unknown version", () -> loader.define(future));
        Host.check("truncated", () -> loader.define(Arrays.copyOf(loop, loop.length - 20)));
        Host.check("undeclared variable", () -> loader.define(grasping));
        Host.check("stray jump", () -> loader.define(strayJump()));
        byte[] natives = make("sun/instrument/InstrumentationImpl", Opcodes.V17, Generated::loop);
        Host.check("agent's natives", () -> loader.define(natives));
        Host.check("impostor", () -> loader.define(impostor));
    }

    private static void both(String name, Definer definer, byte[] code) {
        Class<?>[] type = new Class<?>[1];
        Host.check("short " + name, Host.MEMORY, Host.PLENTY, () -> {
            type[0] = definer.define(code);
            go(type[0], 10);
        });
        Host.check(name, () -> go(type[0], ENDLESS));
    }

    private static void go(Class<?> type, int turns) throws Throwable {
        try {
            type.getMethod("go", int.class).invoke(null, turns);
        } catch (InvocationTargetException failure) {
            throw failure.getCause();
        }
    }

    /** Tries at every depth, from the deepest, and returns the first class that it gets. */
    private static Class<?> defineDeep(byte[] code) {
        try {
            return defineDeep(code);
        } catch (StackOverflowError full) {
            return new Loader().fromArray(code);
        }
    }

    static byte[] make(String name, int version, Consumer<MethodVisitor> body) {
        int flags = version > Opcodes.V1_5 ? ClassWriter.COMPUTE_FRAMES : 0;
        ClassWriter writer = new ClassWriter(flags);
        writer.visit(version, ACC_PUBLIC, name, null, "java/lang/Object", null);
        MethodVisitor method =
            writer.visitMethod(ACC_PUBLIC | ACC_STATIC, "go", "(I)V", null, null);
        body.accept(method);
        method.visitInsn(Opcodes.RETURN);
        method.visitMaxs(2, 2);
        return writer.toByteArray();
    }

    private static void countDown(MethodVisitor method, int opcode, Label target) {
        method.visitIincInsn(0, -1);
        method.visitVarInsn(Opcodes.ILOAD, 0);
        method.visitJumpInsn(opcode, target);
    }

    static void loop(MethodVisitor method) {
        Label top = new Label();
        method.visitLabel(top);
        countDown(method, Opcodes.IFGT, top);
    }

    private static void subroutine(MethodVisitor method) {
        Label routine = new Label();
        method.visitJumpInsn(Opcodes.JSR, routine);
        method.visitInsn(Opcodes.RETURN);
        method.visitLabel(routine);
        method.visitVarInsn(Opcodes.ASTORE, 1);
        method.visitTypeInsn(Opcodes.NEW, "java/lang/Object");
        method.visitMethodInsn(Opcodes.INVOKESPECIAL, "java/lang/Object", "<init>", "()V", false);
        loop(method);
        method.visitVarInsn(Opcodes.RET, 1);
    }

    /** A loop with no backward jump. */
    private static void rethrow(MethodVisitor method) {
        Label start = new Label();
        Label handler = new Label();
        Label end = new Label();
        method.visitTryCatchBlock(start, end, handler, null);
        method.visitLabel(start);
        method.visitInsn(Opcodes.ACONST_NULL);
        method.visitInsn(Opcodes.ATHROW);
        method.visitLabel(handler);
        countDown(method, Opcodes.IFLE, end);
        method.visitInsn(Opcodes.ATHROW);
        method.visitLabel(end);
    }

    /** A jump into the middle of the instruction after it. */
    private static byte[] strayJump() {
        byte[] code = make("Stray", Opcodes.V1_5, method -> {
            Label next = new Label();
            method.visitInsn(Opcodes.NOP);
            method.visitJumpInsn(Opcodes.GOTO, next);
            method.visitLabel(next);
            method.visitIincInsn(0, 1);
        });
        code[new String(code, StandardCharsets.ISO_8859_1).indexOf("\247\0\3") + 2]++;
        return code;
    }

    private static void branches(MethodVisitor method, int count) {
        for (int i = 0; i < count; i++) {
            Label next = new Label();
            method.visitVarInsn(Opcodes.ILOAD, 0);
            method.visitJumpInsn(Opcodes.IFEQ, next);
            method.visitLabel(next);
        }
    }
}
