package mapbox.meter.rewrite;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.objectweb.asm.Opcodes;
import org.objectweb.asm.tree.AbstractInsnNode;
import org.objectweb.asm.tree.FrameNode;
import org.objectweb.asm.tree.LabelNode;
import org.objectweb.asm.tree.MethodNode;

/** Keeps a method's expanded stack map frames true. Computing them afresh would load classes. */
public final class Frames {
    private Frames() { }

    /** Adds a variable that is set before the first frame, and returns its slot. */
    public static int addLocal(MethodNode method, String type) {
        int slot = method.maxLocals++;
        for (AbstractInsnNode node : method.instructions) {
            if (node instanceof FrameNode frame) {
                append(frame.local, slot, type);
            }
        }
        return slot;
    }

    /** Puts a type in a slot beyond those that a frame lists. */
    public static void append(List<Object> locals, int slot, String type) {
        int used = 0;
        for (Object local : locals) {
            used += Opcodes.LONG.equals(local) || Opcodes.DOUBLE.equals(local) ? 2 : 1;
        }
        if (used > slot) {
            throw new IllegalArgumentException("a frame has more variables than its method");
        }
        for (; used < slot; used++) {
            locals.add(Opcodes.TOP);
        }
        locals.add(type);
    }

    /** A frame names an unconstructed object by the label of its NEW, which code now separates. */
    static void followNews(MethodNode method, AbstractInsnNode[] original) {
        Map<Object, Object> moved = new HashMap<>();
        for (int i = 0; i < original.length; i++) {
            if (original[i].getOpcode() == Opcodes.NEW) {
                LabelNode label = new LabelNode();
                method.instructions.insertBefore(original[i], label);
                for (int j = i - 1; j >= 0 && original[j].getOpcode() < 0; j--) {
                    moved.put(original[j], label);
                }
            }
        }
        for (AbstractInsnNode node : method.instructions) {
            if (node instanceof FrameNode frame) {
                replace(frame.local, moved);
                replace(frame.stack, moved);
            }
        }
    }

    private static void replace(List<Object> types, Map<Object, Object> moved) {
        for (int i = 0; i < types.size(); i++) {
            if (types.get(i) instanceof LabelNode label) {
                types.set(i, moved.getOrDefault(label, label));
            }
        }
    }
}
