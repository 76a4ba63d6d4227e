package perflab;

import java.lang.instrument.Instrumentation;

/** Starts the recording of SQL. It names no class that a small runtime may lack, so that it can catch their absence. */
public final class Agent {
    private static boolean installed;

    private Agent() {}

    public static void premain(String options, Instrumentation jvm) {
        agentmain(options, jvm);
    }

    public static synchronized void agentmain(String options, Instrumentation jvm) {
        if (installed) {
            return;
        }
        installed = true;
        try {
            Transformer.install(jvm);
        } catch (Throwable unsupported) {
            // Anything thrown from here ends the JVM. The recording shows that SQL was not watched.
        }
    }
}
