package mapbox.meter.jdk;

import java.net.URL;
import java.security.CodeSource;
import java.security.ProtectionDomain;
import jdk.internal.loader.BuiltinClassLoader;

/** Tells the JDK's classes, which are not metered, from all others. A name proves nothing. */
final class Origins {
    private Origins() { }

    static boolean isJdk(Class<?> type) {
        ClassLoader loader = type.getClassLoader();
        return type.getModule().isNamed()
            && (loader == null || isJdk(loader, type.getProtectionDomain()));
    }

    /** Some of the JDK, such as the compiler, shares its loader with the program. */
    static boolean isJdk(ClassLoader loader, ProtectionDomain domain) {
        if (!(loader instanceof BuiltinClassLoader) || domain == null) {
            return false;
        }
        CodeSource source = domain.getCodeSource();
        URL place = source == null ? null : source.getLocation();
        return place != null && place.getProtocol().equals("jrt")
            && (place.getPath().startsWith("/java.") || place.getPath().startsWith("/jdk."));
    }
}
