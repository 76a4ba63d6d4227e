import com.sun.net.httpserver.HttpServer;
import java.net.InetSocketAddress;
import java.util.ArrayList;
import java.util.List;

/** A server with a hot function and a leak. It prints its address and its pid, and ends with its input. */
public class Shop {
    static final List<long[]> sessions = new ArrayList<>();
    static volatile long total;

    static long hashPrices(long sum) {
        for (int i = 0; i < 2_000_000; i++) {
            sum = (sum * 31 + i) ^ (sum >> 7);
        }
        return sum;
    }

    static void checkout() {
        total = hashPrices(total);
        sessions.add(new long[16 << 10]);
    }

    public static void main(String[] arguments) throws Exception {
        HttpServer server = HttpServer.create(new InetSocketAddress("127.0.0.1", 0), 0);
        server.createContext("/checkout", exchange -> {
            checkout();
            exchange.sendResponseHeaders(200, -1);
            exchange.close();
        });
        server.start();
        System.out.println("127.0.0.1:" + server.getAddress().getPort());
        System.out.println(ProcessHandle.current().pid());
        System.in.readAllBytes();
        System.exit(0);
    }
}
