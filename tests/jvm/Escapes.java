import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.lang.management.ManagementFactory;
import java.lang.reflect.Field;
import java.lang.reflect.InvocationTargetException;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import javax.management.ObjectName;
import mapbox.meter.Meter;
import org.objectweb.asm.Opcodes;

/** What a run is refused, and that its host is not. */
@SuppressWarnings("removal")
final class Escapes {
    private Escapes() { }

    private static final class Mortal {
        private final CountDownLatch deaths;

        Mortal(CountDownLatch deaths) {
            this.deaths = deaths;
        }

        @Override
        @SuppressWarnings("deprecation")
        protected void finalize() {
            deaths.countDown();
        }
    }

    static void all() throws Exception {
        Class<?> unsafe = Class.forName("sun.misc.Unsafe");
        Class<?> hooks = Class.forName("mapbox.meter.MeterHooks");
        Field instance = unsafe.getDeclaredField("theUnsafe");
        instance.setAccessible(true);
        both("Unsafe", () -> unsafe.getMethod("pageSize").invoke(instance.get(null)));
        both("ReflectionFactory", () ->
            Class.forName("sun.reflect.ReflectionFactory").getMethod("getReflectionFactory")
                .invoke(null));
        both("process", () -> new ProcessBuilder("/bin/true").start().waitFor());
        both("native library", () -> System.loadLibrary("syslookup"));
        Host.check("JDK's native library", () -> new java.util.zip.Deflater().end());
        both("diagnostic command", () -> ManagementFactory.getPlatformMBeanServer().invoke(
            new ObjectName("com.sun.management:type=DiagnosticCommand"), "vmVersion", null, null));
        byte[] intruder = Generated.make("sun/misc/Intruder", Opcodes.V17, Generated::loop);
        both("class in the JDK", () ->
            MethodHandles.privateLookupIn(unsafe, MethodHandles.lookup()).defineClass(intruder));
        Host.check("exit", () -> System.exit(9));
        Host.check("halt", () -> Runtime.getRuntime().halt(9));
        Host.check("guessed key",
                unwrapped(() -> hooks.getMethod("of", long.class).invoke(null, 0)));
        Host.check("reflection", () ->
            hooks.getSuperclass().getDeclaredField("fuel").setAccessible(true));
        Host.check("private lookup", () ->
            MethodHandles.privateLookupIn(Meter.class, MethodHandles.lookup()));
        Host.check("hook", () ->
            Class.forName("mapbox.meter.jdk.Hooks").getMethod("enterPool", Object.class)
                .invoke(null, hooks));
        Host.check("hook by way of the JDK", () ->
            MethodHandles.privateLookupIn(unsafe, MethodHandles.lookup())
                .findStatic(Class.forName("mapbox.meter.jdk.Hooks"), "share",
                            MethodType.methodType(void.class)));
        finalizers();
    }

    private static Host.Code unwrapped(Host.Code code) {
        return () -> {
            try {
                code.run();
            } catch (InvocationTargetException failure) {
                throw failure.getCause();
            }
        };
    }

    static void both(String name, Host.Code code) {
        Host.unchecked(code).run();
        Host.check(name, unwrapped(code));
    }

    private static void finalizers() throws InterruptedException {
        CountDownLatch guests = new CountDownLatch(1);
        CountDownLatch hosts = new CountDownLatch(1);
        Host.outcome(Host.MEMORY, Host.INSTRUCTIONS, () -> new Mortal(guests));
        new Mortal(hosts).toString();
        System.gc();
        boolean hostsRan = hosts.await(30, TimeUnit.SECONDS);
        System.runFinalization();
        Host.say("finalizers of host and run", hostsRan + " " + (guests.getCount() == 0));
    }
}
