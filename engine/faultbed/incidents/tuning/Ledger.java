import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import com.zaxxer.hikari.HikariDataSource;
import java.io.IOException;
import java.math.BigDecimal;
import java.net.*;
import java.nio.file.*;
import java.sql.*;
import java.util.List;
import java.util.concurrent.*;
import org.slf4j.*;

/** A ledger on HikariCP and PostgreSQL, which logs through Logback. */
public class Ledger {
    static final Logger log = LoggerFactory.getLogger("com.example.ledger.TransferController");
    static final Logger access = LoggerFactory.getLogger("com.example.ledger.AccessLog");
    static final Logger jobs = LoggerFactory.getLogger("com.example.ledger.Jobs");
    static final HikariDataSource pool = new HikariDataSource();
    static final List<Object> kept = new CopyOnWriteArrayList<>();

    static int port(String name) { return Integer.parseInt(System.getenv(name + "_PORT")); }

    static boolean flag(String name) { return Files.exists(Path.of(System.getenv("STATE"), name)); }

    static void transfer(int id) throws InterruptedException {
        if (flag("statement-cache")) kept.add(new byte[6 << 20]);
        try {
            if (flag("audit")) kept.add(pool.getConnection());
            try (Connection conn = pool.getConnection();
                 PreparedStatement move = conn.prepareStatement("UPDATE accounts SET balance = balance + ? WHERE id = ?")) {
                conn.setAutoCommit(false);
                boolean netting = flag("netting");
                for (int account : netting ? List.of(1 + id % 2, 2 - id % 2) : List.of(id)) {
                    move.setInt(1, id);
                    move.setInt(2, account);
                    move.executeUpdate();
                    if (netting) Thread.sleep(70);
                }
                conn.commit();
            }
        } catch (SQLException e) {
            throw new IllegalStateException("Could not book transfer " + id, e);
        }
    }

    static void serve(HttpExchange exchange) throws IOException {
        long start = System.nanoTime();
        String path = exchange.getRequestURI().getPath(), last = path.substring(path.lastIndexOf('/') + 1);
        int status = 200;
        try {
            if (path.startsWith("/quotes")) new BigDecimal(last);
            else transfer(Integer.parseInt(last));
        } catch (NumberFormatException e) {
            log.error("Invalid amount '{}'", last, e);
            status = 400;
        } catch (Throwable e) {
            log.error("Request processing failed for {}", path, e);
            status = 500;
        }
        access.info("GET {} status={} took={}ms", path, status, (System.nanoTime() - start) / 1_000_000);
        exchange.sendResponseHeaders(status, -1);
        exchange.close();
    }

    static void call(String name, String failure) {
        try (Socket socket = new Socket("127.0.0.1", port(name))) {
            socket.setSoTimeout(300);
            socket.getInputStream().read();
        } catch (IOException e) {
            jobs.error(failure, e);
        }
    }

    public static void main(String[] args) throws Exception {
        pool.setJdbcUrl("jdbc:postgresql://127.0.0.1:" + port("PG") + "/postgres");
        pool.setUsername("app");
        pool.setPassword("app");
        pool.setMaximumPoolSize(8);
        pool.setConnectionTimeout(2500);
        pool.getConnection().close();
        ScheduledExecutorService timer = Executors.newScheduledThreadPool(2);
        timer.scheduleWithFixedDelay(() -> call("MAIL", "Statement e-mail not sent"), 0, 220, TimeUnit.MILLISECONDS);
        timer.scheduleWithFixedDelay(() -> call("METRICS", "Failed to report to Graphite"), 0, 50, TimeUnit.MILLISECONDS);
        HttpServer server = HttpServer.create(new InetSocketAddress("127.0.0.1", port("APP")), 128);
        server.createContext("/", Ledger::serve);
        server.setExecutor(Executors.newFixedThreadPool(32));
        server.start();
    }
}
