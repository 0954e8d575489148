package mapbox.meter.rewrite;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.objectweb.asm.Opcodes;
import org.objectweb.asm.tree.AbstractInsnNode;
import org.objectweb.asm.tree.FrameNode;
import org.objectweb.asm.tree.InsnList;
import org.objectweb.asm.tree.JumpInsnNode;
import org.objectweb.asm.tree.LabelNode;
import org.objectweb.asm.tree.MethodNode;
import org.objectweb.asm.tree.TryCatchBlockNode;

/**
 * Sees that a failed charge leaves the method. A handler's own charge fails too, so the exception
 * passes from handler to handler, and that ends if each lies beyond the last. What remains is a
 * range that reaches past the start of its handler. Compilers make those to cover a handler's first
 * steps, which cannot fail, and that part is dropped. Any other goes by way of a charge that no
 * range covers.
 */
final class Handlers {
    private final MethodNode method;
    /** The entries whose ranges reach past their handlers, cut so that none begins before it. */
    private final List<TryCatchBlockNode> backward = new ArrayList<>();

    /** Sorts out the exception table, before any code is inserted. */
    Handlers(MethodNode method) {
        this.method = method;
        InsnList code = method.instructions;
        List<TryCatchBlockNode> table = new ArrayList<>();
        for (TryCatchBlockNode entry : method.tryCatchBlocks) {
            int handler = code.indexOf(entry.handler);
            if (code.indexOf(entry.end) <= handler) {
                table.add(entry);
                continue;
            }
            if (code.indexOf(entry.start) < handler) {
                table.add(new TryCatchBlockNode(entry.start, entry.handler, entry.handler,
                                                entry.type));
                entry.start = entry.handler;
            }
            if (entry.start != entry.handler || !coversOnlyFirstSteps(entry)) {
                table.add(entry);
                backward.add(entry);
            }
        }
        method.tryCatchBlocks = table;
    }

    /** The first instruction at or after a node, or null. */
    static AbstractInsnNode real(AbstractInsnNode from) {
        AbstractInsnNode node = from;
        while (node != null && node.getOpcode() < 0) {
            node = node.getNext();
        }
        return node;
    }

    /** The MONITOREXIT of a handler that begins by leaving a synchronized block, or null. */
    static AbstractInsnNode release(AbstractInsnNode first) {
        AbstractInsnNode load = first.getOpcode() == Opcodes.ASTORE ? real(first.getNext()) : first;
        AbstractInsnNode exit = load.getOpcode() == Opcodes.ALOAD ? real(load.getNext()) : load;
        return exit != load && exit.getOpcode() == Opcodes.MONITOREXIT ? exit : null;
    }

    private static boolean coversOnlyFirstSteps(TryCatchBlockNode entry) {
        AbstractInsnNode first = real(entry.handler);
        AbstractInsnNode last = first.getOpcode() == Opcodes.ASTORE
            && real(first.getNext()) == real(entry.end) ? first : release(first);
        return last != null && real(last.getNext()) == real(entry.end);
    }

    /** Adds the detours at the end of the method, once its frames have the MeterHooks. */
    void breakCycles(int hooks, boolean framed) {
        Map<LabelNode, LabelNode> detours = new HashMap<>();
        for (TryCatchBlockNode entry : backward) {
            LabelNode detour = detours.get(entry.handler);
            if (detour == null) {
                detour = new LabelNode();
                detours.put(entry.handler, detour);
                method.instructions.add(detour);
                if (framed) {
                    copyFrame(entry.handler);
                }
                method.instructions.add(Blocks.charge("block", 1, hooks));
                method.instructions.add(new JumpInsnNode(Opcodes.GOTO, entry.handler));
            }
            entry.handler = detour;
        }
    }

    private void copyFrame(LabelNode handler) {
        for (AbstractInsnNode node = handler; node.getOpcode() < 0; node = node.getNext()) {
            if (node instanceof FrameNode frame) {
                method.instructions.add(new FrameNode(Opcodes.F_NEW, frame.local.size(),
                    frame.local.toArray(), frame.stack.size(), frame.stack.toArray()));
            }
        }
    }
}
