import java.io.ByteArrayOutputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.objectweb.asm.ClassReader;
import org.objectweb.asm.ClassWriter;
import org.objectweb.asm.MethodVisitor;
import org.objectweb.asm.Opcodes;
import org.objectweb.asm.commons.ClassRemapper;
import org.objectweb.asm.commons.Remapper;

/**
 * A step of the build: packs the meter, and what it uses of ASM, into the class Payload. ASM gets
 * another package, so that a program can have its own.
 */
public final class Bundle extends Remapper {
    private static final String ASM = "org/objectweb/asm/";
    /** A constant holds 65,535 bytes, and a character may take two. */
    private static final int CHUNK = 32000;

    private final Deque<String> wanted = new ArrayDeque<>(
        List.of("mapbox/agent/Installer", "mapbox/meter/Meter", "mapbox/meter/jdk/Setup"));
    private final Set<String> packed = new HashSet<>();
    private final ByteArrayOutputStream bytes = new ByteArrayOutputStream();

    /** The argument is the file to write. The classes come from the class path. */
    public static void main(String[] arguments) throws IOException {
        Bundle bundle = new Bundle();
        while (!bundle.wanted.isEmpty()) {
            bundle.pack(bundle.wanted.remove());
        }
        Files.write(Path.of(arguments[0]),
                    payload(bundle.bytes.toString(StandardCharsets.ISO_8859_1)));
    }

    @Override
    public String map(String name) {
        if (name.equals("stub/Continuation")) {
            return "jdk/internal/vm/Continuation";
        }
        wanted.add(name);
        return name.startsWith(ASM) ? "mapbox/meter/asm/" + name.substring(ASM.length()) : name;
    }

    private void pack(String name) throws IOException {
        if (!name.startsWith(ASM) && !name.startsWith("mapbox/") || !packed.add(name)) {
            return;
        }
        ClassReader reader;
        try (InputStream in = ClassLoader.getSystemResourceAsStream(name + ".class")) {
            reader = new ClassReader(in);
        }
        pack(reader.getSuperName());
        for (String supertype : reader.getInterfaces()) {
            pack(supertype);
        }
        ClassWriter writer = new ClassWriter(0);
        reader.accept(new ClassRemapper(writer, this), ClassReader.SKIP_DEBUG);
        byte[] code = writer.toByteArray();
        DataOutputStream out = new DataOutputStream(bytes);
        out.writeUTF(map(name).replace('/', '.'));
        out.writeInt(code.length);
        out.write(code);
    }

    /** Constants load sooner than a resource does, and the class path cannot shadow them. */
    private static byte[] payload(String text) {
        ClassWriter writer = new ClassWriter(ClassWriter.COMPUTE_MAXS);
        writer.visit(Opcodes.V1_8, Opcodes.ACC_PUBLIC | Opcodes.ACC_FINAL, "mapbox/agent/Payload",
                     null, "java/lang/Object", null);
        MethodVisitor method = writer.visitMethod(Opcodes.ACC_PUBLIC | Opcodes.ACC_STATIC, "text",
                                                  "()Ljava/lang/String;", null, null);
        method.visitLdcInsn("");
        for (int start = 0; start < text.length(); start += CHUNK) {
            method.visitLdcInsn(text.substring(start, Math.min(text.length(), start + CHUNK)));
            method.visitMethodInsn(Opcodes.INVOKEVIRTUAL, "java/lang/String", "concat",
                                   "(Ljava/lang/String;)Ljava/lang/String;", false);
        }
        method.visitInsn(Opcodes.ARETURN);
        method.visitMaxs(0, 0);
        return writer.toByteArray();
    }
}
