package mapbox.meter.jdk;

import java.lang.instrument.ClassFileTransformer;
import java.lang.instrument.Instrumentation;
import java.lang.instrument.UnmodifiableClassException;
import java.security.ProtectionDomain;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import jdk.internal.access.JavaLangAccess;
import jdk.internal.access.SharedSecrets;
import mapbox.meter.rewrite.Rewriter;
import org.objectweb.asm.ClassReader;
import org.objectweb.asm.ClassVisitor;
import org.objectweb.asm.ClassWriter;
import org.objectweb.asm.MethodVisitor;
import org.objectweb.asm.Opcodes;
import org.objectweb.asm.tree.MethodNode;

/**
 * Applies patches to classes that are loaded already. The JVM ignores a transformer that fails, so
 * none is left until its class is first used, and each is checked to have been applied.
 */
final class Patcher implements ClassFileTransformer {
    /** The JVM starts each retransformation from the original, so earlier patches would be lost. */
    private static final Set<Class<?>> PATCHED = new HashSet<>();

    private final List<Patch> patches;

    private Patcher(List<Patch> patches) {
        this.patches = patches;
    }

    /** A lasting patcher slows the loading of classes, but outlives other agents' changes. */
    static void apply(Instrumentation jvm, List<Patch> patches, boolean lasting) {
        JavaLangAccess lang = SharedSecrets.getJavaLangAccess();
        Module meter = Hooks.class.getModule();
        Set<Class<?>> types = new HashSet<>();
        for (Patch patch : patches) {
            if (PATCHED.contains(patch.type)) {
                throw new IllegalStateException("cannot change " + patch.type.getName() + " twice");
            }
            types.add(patch.type);
            lang.addExports(meter, Hooks.class.getPackageName(), patch.type.getModule());
        }
        Patcher patcher = new Patcher(patches);
        jvm.addTransformer(patcher, true);
        try {
            jvm.retransformClasses(types.toArray(new Class<?>[0]));
        } catch (UnmodifiableClassException failure) {
            throw new IllegalStateException("its classes cannot be changed", failure);
        } finally {
            if (!lasting) {
                jvm.removeTransformer(patcher);
            }
        }
        for (Patch patch : patches) {
            if (!patch.applied) {
                throw new IllegalStateException("cannot change " + patch.pattern + " of "
                                                + patch.type.getName());
            }
        }
        PATCHED.addAll(types);
    }

    @Override
    public byte[] transform(ClassLoader loader, String name, Class<?> type, ProtectionDomain domain,
                            byte[] original) {
        if (type == null) {
            return null;
        }
        List<Patch> wanted = new ArrayList<>();
        for (Patch patch : patches) {
            if (patch.type == type) {
                wanted.add(patch);
            }
        }
        if (wanted.isEmpty()) {
            return null;
        }
        ClassReader reader = Rewriter.reader(original);
        ClassWriter writer = new ClassWriter(reader, 0);
        Editor editor = new Editor(writer, wanted);
        reader.accept(editor, ClassReader.EXPAND_FRAMES);
        byte[] result = writer.toByteArray();
        for (Patch patch : editor.done) {
            patch.applied = true;
        }
        return result;
    }

    /** Methods that no patch matches are copied without being parsed. */
    private static final class Editor extends ClassVisitor {
        private final List<Patch> wanted;
        private final List<Patch> done = new ArrayList<>();

        Editor(ClassWriter writer, List<Patch> wanted) {
            super(Opcodes.ASM9, writer);
            this.wanted = wanted;
        }

        @Override
        public MethodVisitor visitMethod(int access, String name, String descriptor,
                                         String signature, String[] exceptions) {
            MethodVisitor out = super.visitMethod(access, name, descriptor, signature, exceptions);
            for (Patch patch : wanted) {
                if (patch.matches(access, name, descriptor)) {
                    MethodVisitor next = out;
                    out = new MethodNode(Opcodes.ASM9, access, name, descriptor, signature,
                                         exceptions) {
                        @Override
                        public void visitEnd() {
                            patch.apply(this);
                            accept(next);
                            done.add(patch);
                        }
                    };
                }
            }
            return out;
        }
    }
}
