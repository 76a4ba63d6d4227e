package perflab;

import java.io.IOException;
import java.io.InputStream;
import java.lang.instrument.ClassFileTransformer;
import java.lang.instrument.Instrumentation;
import java.security.ProtectionDomain;
import java.util.ArrayList;
import java.util.List;
import jdk.jfr.FlightRecorder;

/** Chooses the classes whose calls to JDBC go through {@link Hooks}. */
final class Transformer implements ClassFileTransformer {
    private final Rewriter rewriter = new Rewriter();

    static void install(Instrumentation jvm) {
        // Under a security manager, a hook on the stack would take the program's permissions away.
        if (System.getSecurityManager() != null) {
            return;
        }
        Transformer transformer = new Transformer();
        FlightRecorder.register(Execution.Executed.class);
        FlightRecorder.register(Execution.Fetched.class);
        jvm.addTransformer(transformer, true);
        transformer.catchUp(jvm);
    }

    @Override
    public byte[] transform(ClassLoader loader, String name, Class<?> old, ProtectionDomain domain, byte[] bytes) {
        try {
            if (!isProgram(loader, name)) {
                return null;
            }
            byte[] rewritten = rewriter.rewrite(bytes);
            // An isolated loader, as in OSGi, could not link the calls. Named modules can: the JVM lets them read an agent.
            return rewritten != null && Class.forName(Hooks.class.getName(), false, loader) == Hooks.class ? rewritten : null;
        } catch (Exception | LinkageError leftAlone) {
            return null;
        }
    }

    private static boolean isProgram(ClassLoader loader, String name) {
        return loader != null && loader != ClassLoader.getPlatformClassLoader() && name != null && !name.startsWith("perflab/");
    }

    /** Rewrites only the loaded classes that use JDBC, since the JVM discards the compiled code of each. */
    private void catchUp(Instrumentation jvm) {
        List<Class<?>> users = new ArrayList<>();
        for (Class<?> loaded : jvm.getAllLoadedClasses()) {
            if (jvm.isModifiableClass(loaded) && usesJdbc(loaded)) {
                users.add(loaded);
            }
        }
        if (!users.isEmpty() && !retransform(jvm, users.toArray(new Class<?>[0]))) {
            for (Class<?> user : users) {
                retransform(jvm, user);
            }
        }
    }

    private boolean usesJdbc(Class<?> loaded) {
        String name = loaded.getName().replace('.', '/');
        if (!isProgram(loaded.getClassLoader(), name)) {
            return false;
        }
        try (InputStream file = loaded.getResourceAsStream("/" + name + ".class")) {
            return file != null && rewriter.rewrite(file.readAllBytes()) != null;
        } catch (IOException | RuntimeException | LinkageError unreadable) {
            return false;
        }
    }

    private static boolean retransform(Instrumentation jvm, Class<?>... classes) {
        try {
            jvm.retransformClasses(classes);
            return true;
        } catch (Exception | LinkageError | InternalError refused) {
            return false;
        }
    }
}
