package mapbox.meter.rewrite;

import org.objectweb.asm.Opcodes;
import org.objectweb.asm.tree.AbstractInsnNode;
import org.objectweb.asm.tree.InsnList;
import org.objectweb.asm.tree.InsnNode;
import org.objectweb.asm.tree.MethodInsnNode;
import org.objectweb.asm.tree.MethodNode;
import org.objectweb.asm.tree.VarInsnNode;

/**
 * A stopped thread unlocks nothing, and Lock.lock ignores interrupts. So the MeterHooks takes the
 * lock first, in a way that can be stopped, and lets go once the program's own call has re-entered
 * it.
 */
final class Locks {
    private static final String OBJECT = "Ljava/lang/Object;";

    private Locks() { }

    static void guard(MethodNode method, AbstractInsnNode[] original, int hooks) {
        for (AbstractInsnNode node : original) {
            if (node instanceof MethodInsnNode call && call.getOpcode() != Opcodes.INVOKESTATIC
                && call.name.equals("lock") && call.desc.equals("()V")
                && call.owner.startsWith("java/util/concurrent/locks/")) {
                InsnList before = new InsnList();
                before.add(new InsnNode(Opcodes.DUP));
                before.add(new VarInsnNode(Opcodes.ALOAD, hooks));
                before.add(call("locking",
                        "(" + OBJECT + "L" + Rewriter.METER_HOOKS + ";)" + OBJECT));
                before.add(new InsnNode(Opcodes.SWAP));
                method.instructions.insertBefore(call, before);
                method.instructions.insert(call, call("locked", "(" + OBJECT + ")V"));
            }
        }
    }

    private static MethodInsnNode call(String name, String descriptor) {
        return new MethodInsnNode(Opcodes.INVOKESTATIC, Rewriter.METER_HOOKS, name, descriptor);
    }
}
