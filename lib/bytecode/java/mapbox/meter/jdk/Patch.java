package mapbox.meter.jdk;

import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.List;
import mapbox.meter.rewrite.Frames;
import org.objectweb.asm.Opcodes;
import org.objectweb.asm.Type;
import org.objectweb.asm.tree.AbstractInsnNode;
import org.objectweb.asm.tree.FrameNode;
import org.objectweb.asm.tree.InsnList;
import org.objectweb.asm.tree.InsnNode;
import org.objectweb.asm.tree.JumpInsnNode;
import org.objectweb.asm.tree.LabelNode;
import org.objectweb.asm.tree.LdcInsnNode;
import org.objectweb.asm.tree.MethodInsnNode;
import org.objectweb.asm.tree.MethodNode;
import org.objectweb.asm.tree.TryCatchBlockNode;
import org.objectweb.asm.tree.VarInsnNode;

/** A call to one of the Hooks, to be put into methods of the JDK. */
final class Patch {
    /** As a method's pattern: every public one. */
    static final String PUBLIC = "*";

    private static final Method[] HOOKS = Hooks.class.getDeclaredMethods();
    private static final String OBJECT = "java/lang/Object";

    enum Place {
        /** On entry. */
        BEFORE,
        /** On entry; the result replaces the last variable that was passed. */
        FILTER,
        /** On entry; the method returns at once if the result is true. */
        UNLESS,
        /** At each return. */
        AFTER,
        /** However the method ends. */
        FINALLY,
        /** On entry; the result goes to Hooks.leave however the method ends. */
        AROUND
    }

    final Class<?> type;
    final String pattern;
    boolean applied;

    private final Place place;
    private final Method hook;
    private final Object[] arguments;

    /**
     * The pattern is the start of a method's name and descriptor. Each argument is the slot of a
     * variable, or a string to be passed as it is.
     */
    Patch(Class<?> type, String pattern, Place place, String hook, Object... arguments) {
        this.type = type;
        this.pattern = pattern;
        this.place = place;
        this.hook = hookNamed(hook);
        this.arguments = arguments.clone();
    }

    private static Method hookNamed(String name) {
        for (Method method : HOOKS) {
            if (method.getName().equals(name)) {
                return method;
            }
        }
        throw new IllegalStateException("there is no hook " + name);
    }

    boolean matches(int access, String name, String descriptor) {
        return (access & (Opcodes.ACC_ABSTRACT | Opcodes.ACC_NATIVE)) == 0
            && (pattern.equals(PUBLIC) ? (access & Opcodes.ACC_PUBLIC) != 0
                                       : name.concat(descriptor).startsWith(pattern));
    }

    void apply(MethodNode method) {
        InsnList code = call();
        if (place == Place.AFTER) {
            callAtReturns(method);
            code.clear();
        } else if (place == Place.FILTER) {
            code.add(new VarInsnNode(Type.getReturnType(hook).getOpcode(Opcodes.ISTORE),
                                     (Integer) arguments[arguments.length - 1]));
        } else if (place == Place.UNLESS) {
            LabelNode skip = new LabelNode();
            code.add(new JumpInsnNode(Opcodes.IFNE, skip));
            method.instructions.add(skip);
            method.instructions.add(new FrameNode(Opcodes.F_NEW, 0, null, 0, null));
            method.instructions.add(new InsnNode(Opcodes.RETURN));
        } else if (place == Place.FINALLY) {
            code.clear();
            addFinally(method, code, new ArrayList<>());
        } else if (place == Place.AROUND) {
            int slot = Frames.addLocal(method, OBJECT);
            List<Object> locals = new ArrayList<>();
            Frames.append(locals, slot, OBJECT);
            code.add(new VarInsnNode(Opcodes.ASTORE, slot));
            new Patch(type, pattern, Place.FINALLY, "leave", slot).addFinally(method, code, locals);
        }
        method.instructions.insert(code);
        method.maxStack += 2 * arguments.length + 2;
    }

    private InsnList call() {
        InsnList code = new InsnList();
        Type[] parameters = Type.getArgumentTypes(hook);
        for (int i = 0; i < parameters.length; i++) {
            code.add(arguments[i] instanceof Integer slot
                     ? new VarInsnNode(parameters[i].getOpcode(Opcodes.ILOAD), slot)
                     : new LdcInsnNode(arguments[i]));
        }
        code.add(new MethodInsnNode(Opcodes.INVOKESTATIC, Type.getInternalName(Hooks.class),
                                    hook.getName(), Type.getMethodDescriptor(hook)));
        return code;
    }

    private void callAtReturns(MethodNode method) {
        for (AbstractInsnNode node : method.instructions.toArray()) {
            if (node.getOpcode() >= Opcodes.IRETURN && node.getOpcode() <= Opcodes.RETURN) {
                method.instructions.insertBefore(node, call());
            }
        }
    }

    /** Covers all that will follow the entry code. The locals are those that the hook needs. */
    private void addFinally(MethodNode method, InsnList entry, List<Object> locals) {
        callAtReturns(method);
        LabelNode start = new LabelNode();
        LabelNode end = new LabelNode();
        entry.add(start);
        method.instructions.add(end);
        method.instructions.add(new FrameNode(Opcodes.F_NEW, locals.size(), locals.toArray(), 1,
                                              new Object[] {"java/lang/Throwable"}));
        method.instructions.add(call());
        method.instructions.add(new InsnNode(Opcodes.ATHROW));
        method.tryCatchBlocks.add(new TryCatchBlockNode(start, end, end, null));
    }
}
