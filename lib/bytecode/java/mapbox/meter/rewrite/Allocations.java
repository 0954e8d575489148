package mapbox.meter.rewrite;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import mapbox.meter.count.Sizes;
import org.objectweb.asm.Opcodes;
import org.objectweb.asm.Type;
import org.objectweb.asm.tree.AbstractInsnNode;
import org.objectweb.asm.tree.InsnList;
import org.objectweb.asm.tree.InsnNode;
import org.objectweb.asm.tree.IntInsnNode;
import org.objectweb.asm.tree.LdcInsnNode;
import org.objectweb.asm.tree.MethodInsnNode;
import org.objectweb.asm.tree.MethodNode;
import org.objectweb.asm.tree.MultiANewArrayInsnNode;
import org.objectweb.asm.tree.TypeInsnNode;
import org.objectweb.asm.tree.VarInsnNode;

/** Reserves memory before each allocation in a method, and shows the MeterHooks the result. */
final class Allocations {
    private static final String OBJECT = "Ljava/lang/Object;";
    private static final String CLASS = "Ljava/lang/Class;";
    /** The descriptors of NEWARRAY's operands, from T_BOOLEAN on. */
    private static final String PRIMITIVES = "ZCFDBSIJ";

    private final MethodNode method;
    private final int hooks;
    /** The classes of the objects that await their constructors. */
    private final List<String> unconstructed = new ArrayList<>();
    private final InsnList before = new InsnList();
    private final InsnList after = new InsnList();

    Allocations(MethodNode method, int hooks) {
        this.method = method;
        this.hooks = hooks;
    }

    void charge(AbstractInsnNode[] original) {
        for (AbstractInsnNode node : original) {
            switch (node.getOpcode()) {
                case Opcodes.NEW -> object(((TypeInsnNode) node).desc);
                case Opcodes.ANEWARRAY -> array('L');
                case Opcodes.NEWARRAY ->
                    array(PRIMITIVES.charAt(((IntInsnNode) node).operand - Opcodes.T_BOOLEAN));
                case Opcodes.MULTIANEWARRAY -> arrays((MultiANewArrayInsnNode) node);
                case Opcodes.INVOKEVIRTUAL, Opcodes.INVOKESPECIAL, Opcodes.INVOKESTATIC ->
                    invocation((MethodInsnNode) node);
                default -> { }
            }
            method.instructions.insertBefore(node, before);
            method.instructions.insert(node, after);
        }
    }

    private void object(String type) {
        unconstructed.add(type);
        before.add(new LdcInsnNode(Type.getObjectType(type)));
        call(before, "object", CLASS);
    }

    private void array(char element) {
        before.add(new InsnNode(Opcodes.DUP));
        before.add(Blocks.constant(Sizes.ofElement(element)));
        call(before, "array", "II");
        showResult("made");
    }

    private void arrays(MultiANewArrayInsnNode node) {
        Type[] lengths = new Type[node.dims];
        Arrays.fill(lengths, Type.INT_TYPE);
        InsnList restore = setAside(lengths);
        before.add(Blocks.constant(node.dims));
        before.add(new IntInsnNode(Opcodes.NEWARRAY, Opcodes.T_INT));
        for (int i = 0; i < node.dims; i++) {
            before.add(new InsnNode(Opcodes.DUP));
            before.add(Blocks.constant(i));
            before.add(new VarInsnNode(Opcodes.ILOAD, hooks + 1 + i));
            before.add(new InsnNode(Opcodes.IASTORE));
        }
        before.add(Blocks.constant(Sizes.ofElement(node.desc.charAt(node.dims))));
        call(before, "arrays", "[II");
        before.add(restore);
        showResult("madeAll");
    }

    private void invocation(MethodInsnNode node) {
        if (node.name.equals("<init>")) {
            // In a constructor, a call with no NEW before it is to this() or super().
            if (unconstructed.remove(node.owner) || !method.name.equals("<init>")) {
                InsnList restore = setAside(Type.getArgumentTypes(node.desc));
                before.add(new InsnNode(Opcodes.DUP));
                before.add(restore);
                call(after, "made", OBJECT);
            }
        } else if (node.name.equals("clone") && node.desc.equals("()" + OBJECT)
                   && (node.owner.startsWith("[") || node.owner.equals("java/lang/Object"))) {
            before.add(new InsnNode(Opcodes.DUP));
            call(before, "copy", OBJECT);
            showResult("made");
        } else if (node.owner.equals("java/lang/reflect/Array")
                   && node.name.equals("newInstance")) {
            boolean several = node.desc.contains("[I");
            before.add(new InsnNode(Opcodes.DUP2));
            call(before, several ? "arrays" : "array", CLASS + (several ? "[I" : "I"));
            showResult("madeAll");
        }
    }

    /**
     * Moves operands into the variables after the MeterHooks. Returns the code that pushes them
     * again.
     */
    private InsnList setAside(Type[] operands) {
        InsnList stores = new InsnList();
        InsnList loads = new InsnList();
        int slot = hooks + 1;
        for (Type operand : operands) {
            stores.insert(new VarInsnNode(operand.getOpcode(Opcodes.ISTORE), slot));
            loads.add(new VarInsnNode(operand.getOpcode(Opcodes.ILOAD), slot));
            slot += operand.getSize();
        }
        method.maxLocals = Math.max(method.maxLocals, slot);
        before.add(stores);
        return loads;
    }

    private void showResult(String name) {
        after.add(new InsnNode(Opcodes.DUP));
        call(after, name, OBJECT);
    }

    private void call(InsnList code, String name, String parameters) {
        code.add(new VarInsnNode(Opcodes.ALOAD, hooks));
        code.add(new MethodInsnNode(Opcodes.INVOKESTATIC, Rewriter.METER_HOOKS, name,
                                    "(" + parameters + "L" + Rewriter.METER_HOOKS + ";)V"));
    }
}
