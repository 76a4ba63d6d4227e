import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;
import java.net.InetSocketAddress;
import java.nio.charset.StandardCharsets;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Executor;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReferenceArray;

/**
 * An HTTP server with at most one deliberate fault, on 127.0.0.1:$PORT.
 * Arguments: instant | pool THREADS MS | cpu MS | gc DEPTH | leak BYTES MS.
 */
public final class Server {
    private static final byte[] BODY = "{\"ok\":true}".getBytes(StandardCharsets.UTF_8);
    /** Fits a heap of 1700 MB, which keeps the process below 2 GB. */
    private static final long LEAK_LIMIT_BYTES = 1_400_000_000L;
    /** Keeps the compiler from removing the computation. */
    private static volatile long sink;

    private record Tree(Tree left, Tree right) {}

    private static Tree tree(int depth) {
        return depth == 0 ? null : new Tree(tree(depth - 1), tree(depth - 1));
    }

    private static void sleep(int millis) {
        try {
            Thread.sleep(millis);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    private static Runnable cpu(int millis) {
        // CPU time, unlike the wall clock, costs the same on a busy machine.
        ThreadMXBean clock = ManagementFactory.getThreadMXBean();
        return () -> {
            long end = clock.getCurrentThreadCpuTime() + millis * 1_000_000L;
            long state = end;
            while (clock.getCurrentThreadCpuTime() < end) {
                for (int i = 0; i < 50_000; i++) {
                    state = state * 6364136223846793005L ^ i;
                }
            }
            sink = state;
        };
    }

    private static Runnable gc(int depth) {
        // Each tree outlives a few requests, so the collector has to copy it.
        var recent = new AtomicReferenceArray<Tree>(8);
        var next = new AtomicLong();
        return () -> recent.set((int) (next.getAndIncrement() % recent.length()), tree(depth));
    }

    private static Runnable leak(int bytes, int millis) {
        Queue<byte[]> kept = new ConcurrentLinkedQueue<>();
        var total = new AtomicLong();
        return () -> {
            if (total.addAndGet(bytes) < LEAK_LIMIT_BYTES) {
                kept.add(new byte[bytes]);
            }
            sleep(millis);
        };
    }

    private static Executor executor(String fault, int first) {
        return switch (fault) {
            case "pool" -> Executors.newFixedThreadPool(first);
            // Enough threads to fill every core, and too few to starve the dispatcher.
            case "cpu", "gc" -> Executors.newFixedThreadPool(2 * Runtime.getRuntime().availableProcessors());
            default -> Executors.newCachedThreadPool();
        };
    }

    public static void main(String[] args) throws IOException {
        String fault = args.length > 0 ? args[0] : "";
        int first = args.length > 1 ? Integer.parseInt(args[1]) : 0;
        int second = args.length > 2 ? Integer.parseInt(args[2]) : 0;
        Runnable work = switch (fault) {
            case "instant" -> () -> {};
            case "pool" -> () -> sleep(second);
            case "cpu" -> cpu(first);
            case "gc" -> gc(first);
            case "leak" -> leak(first, second);
            default -> throw new IllegalArgumentException("usage: Server instant|pool|cpu|gc|leak [NUMBER...]");
        };

        // The defaults close keep-alive connections beyond 200 idle ones, or after 30 s.
        System.setProperty("sun.net.httpserver.maxIdleConnections", "4096");
        System.setProperty("sun.net.httpserver.idleInterval", "300");
        var address = new InetSocketAddress("127.0.0.1", Integer.parseInt(System.getenv("PORT")));
        HttpServer server = HttpServer.create(address, 4096);
        server.setExecutor(executor(fault, first));
        server.createContext("/", exchange -> {
            try (exchange) {
                exchange.getRequestBody().close();
                work.run();
                exchange.getResponseHeaders().set("Content-Type", "application/json");
                exchange.sendResponseHeaders(200, BODY.length);
                exchange.getResponseBody().write(BODY);
            }
        });
        server.start();
    }
}
