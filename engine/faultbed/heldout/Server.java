import com.sun.net.httpserver.HttpServer;
import java.net.InetSocketAddress;
import java.util.Arrays;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executors;
import java.util.concurrent.ThreadLocalRandom;
import javax.crypto.SecretKeyFactory;
import javax.crypto.spec.PBEKeySpec;

/** Serves one held-out case on $PORT: java Server.java MODE THREADS [NUMBER...]; 0 threads is no limit. */
public class Server {
    interface Work { void run() throws Exception; }

    record Link(Link next, long value) {}

    // Fields keep the JIT from removing the allocations.
    static volatile Object live, sink;

    static int random(int bound) { return ThreadLocalRandom.current().nextInt(bound); }

    static Work workFor(String mode, int[] n) {
        switch (mode) {
            case "wait": // ms
                return () -> Thread.sleep(n[0]);
            case "hash": // iterations
                return () -> sink = SecretKeyFactory.getInstance("PBKDF2WithHmacSHA512")
                    .generateSecret(new PBEKeySpec("example".toCharArray(), new byte[16], n[0], 512));
            case "churn": { // cache entries, objects in each, entries replaced by a request
                // Entries outlive the young generation, so the collector copies and compacts them all.
                Link[] cache = new Link[n[0]];
                for (int i = 0; i < cache.length; i++) cache[i] = chain(n[1]);
                live = cache;
                return () -> { for (int i = 0; i < n[2]; i++) cache[random(cache.length)] = chain(n[1]); };
            }
            case "miss": // hit ms, misses in 1,000, least miss ms, most miss ms
                return () -> Thread.sleep(random(1000) < n[1] ? n[2] + random(n[3] - n[2]) : n[0]);
            case "lazy": { // keys, load ms, hit ms
                Set<Integer> loaded = ConcurrentHashMap.newKeySet();
                return () -> {
                    int key = random(n[0]);
                    Thread.sleep(loaded.contains(key) ? n[2] : n[1]);
                    loaded.add(key);
                };
            }
            default:
                throw new IllegalArgumentException(mode);
        }
    }

    static Link chain(int length) {
        Link head = null;
        for (int i = 0; i < length; i++) head = new Link(head, i);
        return head;
    }

    public static void main(String[] args) throws Exception {
        // The default of 200 closes keep-alive connections at high concurrency.
        System.setProperty("sun.net.httpserver.maxIdleConnections", "8192");
        int threads = Integer.parseInt(args[1]);
        Work work = workFor(args[0], Arrays.stream(args).skip(2).mapToInt(Integer::parseInt).toArray());
        // The JIT settles before the port opens, so that warming up is not a second fault.
        if (args[0].equals("hash") || args[0].equals("churn")) {
            for (long end = System.nanoTime() + 2_500_000_000L; System.nanoTime() < end; ) work.run();
        }
        byte[] body = "{\"ok\":true}".getBytes();
        var server = HttpServer.create(new InetSocketAddress("127.0.0.1", Integer.parseInt(System.getenv("PORT"))), 4096);
        server.setExecutor(threads == 0 ? Executors.newCachedThreadPool() : Executors.newFixedThreadPool(threads));
        server.createContext("/work", exchange -> {
            try (exchange) {
                int status = 200;
                try {
                    work.run();
                } catch (Exception e) {
                    status = 500;
                }
                exchange.getRequestBody().close();
                exchange.sendResponseHeaders(status, body.length);
                exchange.getResponseBody().write(body);
            }
        });
        server.start();
    }
}
