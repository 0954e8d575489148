package mapbox.meter.rewrite;

import java.util.HashSet;
import java.util.Set;
import org.objectweb.asm.Opcodes;
import org.objectweb.asm.tree.AbstractInsnNode;
import org.objectweb.asm.tree.InsnList;
import org.objectweb.asm.tree.InsnNode;
import org.objectweb.asm.tree.IntInsnNode;
import org.objectweb.asm.tree.JumpInsnNode;
import org.objectweb.asm.tree.LabelNode;
import org.objectweb.asm.tree.LdcInsnNode;
import org.objectweb.asm.tree.LookupSwitchInsnNode;
import org.objectweb.asm.tree.MethodInsnNode;
import org.objectweb.asm.tree.MethodNode;
import org.objectweb.asm.tree.TableSwitchInsnNode;
import org.objectweb.asm.tree.TryCatchBlockNode;
import org.objectweb.asm.tree.VarInsnNode;

/** Charges for each basic block before it runs. A call does not end a block. */
final class Blocks {
    private static final int LARGEST_ICONST = 5;

    private Blocks() { }

    static void charge(MethodNode method, AbstractInsnNode[] original, Set<LabelNode> targets,
                       int hooks) {
        Set<LabelNode> handlers = handlers(method);
        boolean handling = false;
        for (int i = 0; i < original.length;) {
            if (original[i].getOpcode() < 0) {
                handling |= handlers.contains(original[i++]);
                continue;
            }
            AbstractInsnNode first = original[i];
            // A handler lets go of its monitor first, since the charge may throw.
            AbstractInsnNode release = handling ? Handlers.release(first) : null;
            boolean releases = false;
            int length = 0;
            AbstractInsnNode node;
            do {
                node = original[i++];
                length += node.getOpcode() < 0 ? 0 : 1;
                releases |= node == release;
            } while (!endsBlock(node) && i < original.length && !targets.contains(original[i]));
            method.instructions.insertBefore(releases ? Handlers.real(release.getNext()) : first,
                                             charge(handling ? "handler" : "block", length, hooks));
            handling = false;
        }
    }

    static InsnList charge(String kind, int length, int hooks) {
        InsnList code = new InsnList();
        code.add(new VarInsnNode(Opcodes.ALOAD, hooks));
        code.add(constant(length));
        code.add(new MethodInsnNode(Opcodes.INVOKEVIRTUAL, Rewriter.METER_HOOKS, kind, "(I)V"));
        return code;
    }

    /** The shortest instruction that pushes a number which is not negative. */
    static AbstractInsnNode constant(int value) {
        if (value <= LARGEST_ICONST) {
            return new InsnNode(Opcodes.ICONST_0 + value);
        }
        if (value <= Short.MAX_VALUE) {
            int opcode = value <= Byte.MAX_VALUE ? Opcodes.BIPUSH : Opcodes.SIPUSH;
            return new IntInsnNode(opcode, value);
        }
        return new LdcInsnNode(value);
    }

    private static Set<LabelNode> handlers(MethodNode method) {
        Set<LabelNode> handlers = new HashSet<>();
        for (TryCatchBlockNode entry : method.tryCatchBlocks) {
            handlers.add(entry.handler);
        }
        return handlers;
    }

    /** Where a jump or an exception can lead. */
    static Set<LabelNode> targets(MethodNode method) {
        Set<LabelNode> targets = handlers(method);
        for (AbstractInsnNode node : method.instructions) {
            if (node instanceof JumpInsnNode jump) {
                targets.add(jump.label);
            } else if (node instanceof TableSwitchInsnNode table) {
                targets.add(table.dflt);
                targets.addAll(table.labels);
            } else if (node instanceof LookupSwitchInsnNode lookup) {
                targets.add(lookup.dflt);
                targets.addAll(lookup.labels);
            }
        }
        return targets;
    }

    private static boolean endsBlock(AbstractInsnNode node) {
        int opcode = node.getOpcode();
        // Jumps, switches and returns are numbered together, but for the two that test for null.
        return opcode >= Opcodes.IFEQ && opcode <= Opcodes.RETURN || opcode == Opcodes.ATHROW
            || node instanceof JumpInsnNode;
    }
}
