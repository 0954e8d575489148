package mapbox.agent;

import java.lang.instrument.Instrumentation;
import java.lang.module.ModuleDescriptor;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import jdk.internal.access.JavaLangAccess;
import jdk.internal.access.SharedSecrets;

/**
 * Makes the meter a named module of the boot loader. Every class can then link to it, the JDK's
 * too, and none can reflect on it.
 *
 * <p>Each class that Java 17 initialises draws an identity hash from its thread's fixed sequence.
 * So one class more or less at the start reorders a program's HashMap of enums, and may change its
 * count.
 */
public final class Installer {
    private static final String API = "mapbox.meter";
    private static final String HOOKS = "mapbox.meter.jdk";

    private Installer() { }

    /** Defines the classes, and hands over to them. */
    public static void install(Map<String, byte[]> classes, String options,
                               Instrumentation instrumentation)
            throws ReflectiveOperationException {
        Module base = Object.class.getModule();
        Module self = Installer.class.getModule();
        instrumentation.redefineModule(base, Set.of(), Map.of("jdk.internal.access", Set.of(self)),
                                       Map.of(), Set.of(), Map.of());
        JavaLangAccess lang = SharedSecrets.getJavaLangAccess();

        Set<String> packages = new HashSet<>();
        for (String name : classes.keySet()) {
            packages.add(name.substring(0, name.lastIndexOf('.')));
        }
        Module meter = lang.defineModule(
            null, ModuleDescriptor.newModule(API).packages(packages).build(), null);
        lang.addReads(meter, base);
        lang.addReads(meter, Instrumentation.class.getModule());
        lang.addExports(meter, API);
        lang.addExports(meter, HOOKS, self);
        Map<String, Set<Module>> internals = new HashMap<>();
        for (String name : Set.of("access", "loader", "misc", "vm", "vm.annotation")) {
            internals.put("jdk.internal." + name, Set.of(meter));
        }
        instrumentation.redefineModule(base, Set.of(meter), internals, Map.of(), Set.of(),
                                       Map.of());

        for (Map.Entry<String, byte[]> entry : classes.entrySet()) {
            lang.defineClass(null, entry.getKey(), entry.getValue(), null, null);
        }
        Class.forName(HOOKS + ".Setup", true, null)
            .getMethod("start", String.class, Instrumentation.class)
            .invoke(null, options, instrumentation);
        // A class whose initialiser overflowed a program's stack would be lost for good.
        for (String name : classes.keySet()) {
            Class.forName(name, true, null);
        }
    }
}
