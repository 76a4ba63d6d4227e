import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.net.*;
import java.net.http.*;
import java.nio.file.*;
import java.sql.*;
import java.time.*;
import java.util.concurrent.*;
import org.apache.logging.log4j.*;

/** A warehouse on MariaDB, which logs through Log4j 2. */
public class Warehouse {
    static final Logger log = LogManager.getLogger("org.example.wms.PickResource");
    static final Logger background = LogManager.getLogger("org.example.wms.Housekeeping");
    static final ExecutorService printers = new ThreadPoolExecutor(4, 4, 0, TimeUnit.SECONDS, new ArrayBlockingQueue<>(6));

    static String address(String name) { return "127.0.0.1:" + System.getenv(name + "_PORT"); }

    static void pick(int bin) throws SQLException {
        try (Connection db = DriverManager.getConnection("jdbc:mariadb://" + address("MYSQL") + "/app", "app", "app");
             Statement statement = db.createStatement()) {
            statement.executeUpdate("UPDATE bins SET picked = picked + 1 WHERE id = " + bin);
        }
        printers.submit(() -> {
            Thread.sleep(Files.exists(Path.of(System.getenv("STATE"), "jam")) ? 60_000 : 5);
            return null;
        });
    }

    static void serve(HttpExchange exchange) throws IOException {
        String[] path = exchange.getRequestURI().getPath().split("/");
        int status = 200;
        try {
            if (path[1].equals("slots")) LocalDate.parse(path[2]);
            else pick(Integer.parseInt(path[2]));
        } catch (DateTimeException e) {
            log.error("Delivery slot refused", new IllegalArgumentException("slot must be a date", e));
            status = 422;
        } catch (Exception e) {
            log.error("Servicing the request threw an exception", new RuntimeException("Pick " + path[2] + " was not completed", e));
            status = 500;
        }
        log.info("\"GET {}\" {}", exchange.getRequestURI(), status);
        exchange.sendResponseHeaders(status, -1);
        exchange.close();
    }

    static void repeat(String failure, Callable<?> job) {
        Executors.newSingleThreadScheduledExecutor().scheduleWithFixedDelay(() -> {
            try {
                job.call();
            } catch (Exception e) {
                background.error(failure, e);
            }
        }, 0, 200, TimeUnit.MILLISECONDS);
    }

    public static void main(String[] args) throws Exception {
        pick(1);
        HttpClient client = HttpClient.newHttpClient();
        HttpRequest spans = HttpRequest.newBuilder(URI.create("http://" + address("METRICS"))).timeout(Duration.ofMillis(300)).build();
        repeat("Dropped 12 spans: Zipkin did not answer", () -> client.send(spans, HttpResponse.BodyHandlers.discarding()));
        repeat("SMTP relay " + address("MAIL") + " unavailable", () -> new Socket("127.0.0.1", Integer.parseInt(System.getenv("MAIL_PORT"))));
        HttpServer server = HttpServer.create(new InetSocketAddress("127.0.0.1", Integer.parseInt(System.getenv("APP_PORT"))), 128);
        server.createContext("/", Warehouse::serve);
        server.setExecutor(Executors.newCachedThreadPool());
        server.start();
    }
}
