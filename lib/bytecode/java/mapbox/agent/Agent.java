package mapbox.agent;

import java.io.ByteArrayInputStream;
import java.io.DataInputStream;
import java.io.IOException;
import java.lang.instrument.Instrumentation;
import java.lang.reflect.InvocationTargetException;
import java.nio.charset.StandardCharsets;
import java.util.LinkedHashMap;
import java.util.Map;

/**
 * What -javaagent starts. It is built for Java 8, so that an old JVM can say what is wrong.
 *
 * <p>Any program can reflect on this class, so it keeps nothing and is given no right. The rights
 * go to the Installer, in a class loader that is dropped afterwards.
 */
public final class Agent extends ClassLoader {
    /** The agent changes private methods of the JDK, and knows those of these versions. */
    private static final String VERSIONS = "17, 21, 25";
    private static final int OWN_ERROR = 125;

    private Agent() {
        super(null);
    }

    /** Starts the meter, or ends the JVM: no program may run with half of one. */
    public static void premain(String options, Instrumentation instrumentation) {
        String version = System.getProperty("java.specification.version");
        if (!(", " + VERSIONS + ",").contains(", " + version + ",")) {
            fail("the instructions of Java " + version + " cannot be counted; use one of Java "
                 + VERSIONS);
        }
        try {
            Map<String, byte[]> classes = unpack();
            byte[] code = classes.remove("mapbox.agent.Installer");
            new Agent().defineClass(null, code, 0, code.length)
                .getMethod("install", Map.class, String.class, Instrumentation.class)
                .invoke(null, classes, options, instrumentation);
        } catch (ReflectiveOperationException | IOException | LinkageError failure) {
            Throwable cause = failure;
            while (cause instanceof InvocationTargetException) {
                cause = cause.getCause();
            }
            fail("cannot count instructions in this JVM: "
                 + (cause instanceof IllegalStateException ? cause.getMessage() : cause));
        }
    }

    private static void fail(String message) {
        System.err.println("mapbox: " + message);
        Runtime.getRuntime().halt(OWN_ERROR);
    }

    /** The classes that the build has packed into Payload, each after its supertypes. */
    private static Map<String, byte[]> unpack() throws ReflectiveOperationException, IOException {
        String text = (String) Class.forName("mapbox.agent.Payload").getMethod("text").invoke(null);
        DataInputStream in = new DataInputStream(
            new ByteArrayInputStream(text.getBytes(StandardCharsets.ISO_8859_1)));
        Map<String, byte[]> classes = new LinkedHashMap<>();
        while (in.available() > 0) {
            String name = in.readUTF();
            byte[] code = new byte[in.readInt()];
            in.readFully(code);
            classes.put(name, code);
        }
        return classes;
    }
}
