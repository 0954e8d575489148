package mapbox.meter.rewrite;

import java.util.HashSet;
import java.util.Set;
import mapbox.meter.count.Key;
import mapbox.meter.count.Runs;
import org.objectweb.asm.ClassReader;
import org.objectweb.asm.ClassTooLargeException;
import org.objectweb.asm.ClassWriter;
import org.objectweb.asm.MethodTooLargeException;
import org.objectweb.asm.Opcodes;
import org.objectweb.asm.Type;
import org.objectweb.asm.tree.AbstractInsnNode;
import org.objectweb.asm.tree.ClassNode;
import org.objectweb.asm.tree.IincInsnNode;
import org.objectweb.asm.tree.InsnList;
import org.objectweb.asm.tree.LabelNode;
import org.objectweb.asm.tree.LdcInsnNode;
import org.objectweb.asm.tree.MethodInsnNode;
import org.objectweb.asm.tree.MethodNode;
import org.objectweb.asm.tree.TryCatchBlockNode;
import org.objectweb.asm.tree.VarInsnNode;

/** Makes a class pay for what it does. It loads no class, so no program's code runs meanwhile. */
public final class Rewriter {
    static final String METER_HOOKS = "mapbox/meter/MeterHooks";

    private static final int MAGIC = 0xCAFEBABE;
    private static final int VERSION_OFFSET = 6;
    private static final int NEWEST = Opcodes.V17 + Runs.JAVA - 17;
    /** The most that inserted code adds to the operand stack. */
    private static final int EXTRA_STACK = 4;
    private static final int MAX_SLOTS = 0xFFFF;

    private Rewriter() { }

    /** Returns the rewritten class, or throws ClassFormatError. The name may be null. */
    public static byte[] rewrite(String name, byte[] original) {
        ClassNode type = new ClassNode();
        try {
            ClassReader reader = reader(original);
            int version = reader.readUnsignedShort(VERSION_OFFSET);
            reader.accept(type, ClassReader.EXPAND_FRAMES);
            // The JVM would bind native methods in the second to the library that serves agents.
            require(!type.name.startsWith("mapbox/meter/")
                    && !type.name.startsWith("sun/instrument/"), "its package is the meter's");
            if (version < Opcodes.V1_5) {
                type.version = Opcodes.V1_5; // The first in which a class can be a constant.
            }
            for (MethodNode method : type.methods) {
                if (method.instructions.size() > 0) {
                    rewrite(method, version >= Opcodes.V1_6);
                }
            }
            ClassWriter writer = new ClassWriter(0);
            type.accept(writer);
            return writer.toByteArray();
        } catch (RuntimeException failure) {
            String known = type.name != null ? type.name.replace('/', '.') : name;
            throw new ClassFormatError("mapbox cannot meter " + (known != null ? known : "a class")
                                       + ": " + reason(failure));
        }
    }

    /**
     * Reads any class that this JVM can run. The distribution's ASM may refuse one for its version
     * alone, though no instruction or attribute was added from Java 17 to Java 25.
     */
    public static ClassReader reader(byte[] original) {
        byte[] code = original.clone();
        code[VERSION_OFFSET] = 0;
        code[VERSION_OFFSET + 1] = Opcodes.V17;
        // Only the constructor checks the version, and it does not copy the array.
        ClassReader reader = new ClassReader(code, 0, code.length);
        System.arraycopy(original, VERSION_OFFSET, code, VERSION_OFFSET, Short.BYTES);
        require(reader.readInt(0) == MAGIC, "it is not a class file");
        int version = reader.readUnsignedShort(VERSION_OFFSET);
        require(version <= NEWEST, "this JVM cannot run class file version " + version);
        return reader;
    }

    private static String reason(RuntimeException failure) {
        if (failure instanceof MethodTooLargeException large) {
            return "its method " + large.getMethodName() + " would be too large";
        }
        if (failure instanceof ClassTooLargeException) {
            return "it would have too many constants";
        }
        return failure instanceof IllegalArgumentException && failure.getMessage() != null
            ? failure.getMessage() : "it is malformed";
    }

    private static void require(boolean condition, String otherwise) {
        if (!condition) {
            throw new IllegalArgumentException(otherwise);
        }
    }

    private static void rewrite(MethodNode method, boolean framed) {
        require(localsUsed(method) <= method.maxLocals,
                "its method " + method.name + " uses a variable that it does not declare");
        AbstractInsnNode[] original = method.instructions.toArray();
        Set<LabelNode> targets = Blocks.targets(method);
        require(holdsLabels(method, targets),
                "a jump or handler in " + method.name + " does not lead to an instruction");
        Handlers handlers = new Handlers(method);
        int hooks = Frames.addLocal(method, METER_HOOKS);
        Blocks.charge(method, original, targets, hooks);
        new Allocations(method, hooks).charge(original);
        Locks.guard(method, original, hooks);
        handlers.breakCycles(hooks, framed);
        Frames.followNews(method, original);

        InsnList prologue = new InsnList();
        prologue.add(new LdcInsnNode(Key.VALUE));
        prologue.add(new MethodInsnNode(Opcodes.INVOKESTATIC, METER_HOOKS, "of",
                "(J)L" + METER_HOOKS + ";"));
        prologue.add(new VarInsnNode(Opcodes.ASTORE, hooks));
        method.instructions.insert(prologue);
        method.maxStack += EXTRA_STACK;
        require(method.maxStack <= MAX_SLOTS && method.maxLocals <= MAX_SLOTS,
                "its method " + method.name + " would have too many variables");
    }

    /** ASM loses a label within an instruction, and the jump would then land past a charge. */
    private static boolean holdsLabels(MethodNode method, Set<LabelNode> targets) {
        Set<LabelNode> missing = new HashSet<>(targets);
        for (TryCatchBlockNode entry : method.tryCatchBlocks) {
            missing.add(entry.start);
            missing.add(entry.end);
        }
        for (AbstractInsnNode node : method.instructions) {
            missing.remove(node);
        }
        return missing.isEmpty();
    }

    /** The verifier will see the new variables too, and so cannot keep the code away from them. */
    private static int localsUsed(MethodNode method) {
        int used = (Type.getArgumentsAndReturnSizes(method.desc) >> 2)
            - ((method.access & Opcodes.ACC_STATIC) != 0 ? 1 : 0);
        for (AbstractInsnNode node : method.instructions) {
            if (node instanceof VarInsnNode variable) {
                used = Math.max(used, variable.var + switch (node.getOpcode()) {
                    case Opcodes.LLOAD, Opcodes.DLOAD, Opcodes.LSTORE, Opcodes.DSTORE -> 2;
                    default -> 1;
                });
            } else if (node instanceof IincInsnNode increment) {
                used = Math.max(used, increment.var + 1);
            }
        }
        return used;
    }
}
