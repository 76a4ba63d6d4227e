import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Proxy;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;

/**
 * Has a hot function, a leak, a slow statement and an N+1. It prints "ready" and serves until its input ends.
 * With "once" it serves a few rounds and exits.
 */
public class Bookshop {
    static final class Receipt {
        final byte[] image = new byte[32 << 10];
    }

    static final List<Receipt> sentReceipts = new ArrayList<>();
    static final Connection db = Database.connect();
    static volatile long sink;
    static volatile boolean open = true;

    public static void main(String[] arguments) throws Exception {
        if (arguments.length > 0) {
            for (int round = 0; round < 6; round++) {
                serve();
            }
            return;
        }
        for (int i = 0; i < 600; i++) {
            sentReceipts.add(new Receipt());
        }
        new Thread(Bookshop::closeWithInput).start();
        serve();
        System.out.println("ready");
        while (open) {
            serve();
        }
    }

    static void closeWithInput() {
        try {
            System.in.readAllBytes();
        } catch (java.io.IOException gone) {
            // That ends the input too.
        }
        open = false;
    }

    static void serve() throws SQLException {
        recommend();
        listBooks();
        salesReport();
        // The leak is bounded, because a model may think for minutes.
        if (sentReceipts.size() < 1000) {
            sentReceipts.add(new Receipt());
        }
    }

    static void recommend() {
        sink = scoreSimilarity(30_000_000);
    }

    static long scoreSimilarity(long pairs) {
        long score = sink;
        for (long i = 0; i < pairs; i++) {
            score = (score ^ score >>> 27) * 0x3c79ac492ba7b653L + i;
        }
        return score;
    }

    static void listBooks() throws SQLException {
        ResultSet books = db.prepareStatement("SELECT id, author_id FROM books").executeQuery();
        while (books.next()) {
            db.prepareStatement("SELECT name FROM authors WHERE id = ?").executeQuery();
        }
    }

    static void salesReport() throws SQLException {
        db.prepareStatement("SELECT region, SUM(total) FROM invoice_lines GROUP BY region").executeQuery();
    }

    /** As much of a JDBC driver as the shop uses, so that a JDK is all that it needs. */
    static final class Database {
        static Connection connect() {
            return fake(Connection.class, (self, method, values) -> statement((String) values[0]));
        }

        static PreparedStatement statement(String sql) {
            return fake(PreparedStatement.class, (self, method, values) -> {
                if (sql.contains("GROUP BY")) {
                    Thread.sleep(80);
                }
                int[] rows = {sql.contains("books") ? 25 : 1};
                return fake(ResultSet.class, (set, next, none) -> rows[0]-- > 0);
            });
        }

        static <T> T fake(Class<T> type, InvocationHandler handler) {
            return type.cast(Proxy.newProxyInstance(Database.class.getClassLoader(), new Class<?>[] {type}, handler));
        }
    }
}
