import java.io.File;
import java.io.FileOutputStream;
import java.io.IOException;
import java.lang.reflect.Proxy;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.sql.CallableStatement;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.List;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.locks.ReentrantLock;
import jdk.jfr.FlightRecorder;
import jdk.jfr.RecordingState;

/**
 * A program with planted faults. It prints "ready" after a first round, runs more, and prints a checksum. Arguments:
 * rounds=N (else it runs until stopped), regress, and await, with which it holds the further rounds back until it is being
 * recorded, and stays until its input ends. With idle it only stays.
 */
public class Shop {
    static final class Ledger {}

    static final Ledger ledger = new Ledger();
    static final ReentrantLock stock = new ReentrantLock();
    static final ExecutorService worker = Executors.newSingleThreadExecutor(Shop::daemon);
    static final byte[] entries = new byte[4 << 20];
    static volatile long sink;
    static volatile byte[] receipt;
    static boolean regress;
    static long checksum, otherSqlNanos;
    static File journal;
    static Connection db;
    static PreparedStatement early;
    static Socket bank;

    public static void main(String[] arguments) throws Exception {
        if (List.of(arguments).contains("idle")) {
            System.out.println("ready");
            System.in.readAllBytes();
            return;
        }
        long rounds = Long.MAX_VALUE;
        for (String argument : arguments) {
            rounds = argument.startsWith("rounds=") ? Long.parseLong(argument.substring(7)) : rounds;
        }
        regress = List.of(arguments).contains("regress");
        boolean await = List.of(arguments).contains("await");
        db = DriverManager.getConnection("jdbc:h2:mem:shop;DB_CLOSE_ON_EXIT=FALSE");
        bank = openBank();
        journal = File.createTempFile("shop", ".journal");
        journal.deleteOnExit();
        long start = System.nanoTime();
        fill();
        otherSqlNanos = System.nanoTime() - start;
        serve();
        System.out.println("ready");
        while (await && !isRecorded()) {
            Thread.sleep(10);
        }
        for (long round = 0; round < rounds; round++) {
            serve();
        }
        System.out.println("checksum " + checksum);
        if (await) {
            System.in.readAllBytes();
        }
    }

    static boolean isRecorded() {
        return FlightRecorder.isInitialized()
            && FlightRecorder.getFlightRecorder().getRecordings().stream().anyMatch(r -> r.getState() == RecordingState.RUNNING);
    }

    static void serve() throws Exception {
        checkout();
        long start = System.nanoTime();
        listOrders();
        restock();
        otherSqlNanos += System.nanoTime() - start;
        report();
        contend();
        charge();
        printReceipts();
        writeJournal();
    }

    static void checkout() {
        sink = hashPrices(30_000_000);
        sink = applyDiscounts(regress ? 25_000_000 : 2_000_000);
    }

    static long hashPrices(long n) {
        long hash = sink;
        for (long i = 0; i < n; i++) {
            hash = (hash ^ hash >>> 29) * 0x9e3779b97f4a7c15L + i;
        }
        return hash;
    }

    static long applyDiscounts(long n) {
        long price = sink;
        for (long i = 0; i < n; i++) {
            price = (price ^ price >>> 31) * 0x2545f4914f6cdd1dL + i;
        }
        return price;
    }

    static void printReceipts() {
        for (int i = 0; i < 500; i++) {
            receipt = new byte[32 << 10];
        }
    }

    static void writeJournal() throws IOException {
        try (FileOutputStream out = new FileOutputStream(journal)) {
            out.write(entries);
        }
    }

    /** Passes a query on through JDBC, as the wrappers of a connection pool do. */
    static Statement wrapped(Statement inner) {
        return (Statement) Proxy.newProxyInstance(Shop.class.getClassLoader(), new Class<?>[] {Statement.class},
            (proxy, method, values) -> method.getName().equals("executeQuery") ? inner.executeQuery((String) values[0]) : method.invoke(inner, values));
    }

    static void fill() throws SQLException {
        try (Statement statement = db.createStatement()) {
            statement.execute("CREATE TABLE item (id INT PRIMARY KEY, price INT, note VARCHAR(40))");
            statement.execute("CREATE ALIAS PAUSE FOR 'java.lang.Thread.sleep(long)'");
            statement.addBatch("INSERT INTO item VALUES (-1, 1, 'batch-secret')");
            statement.addBatch("INSERT INTO item VALUES (-2, 2, 'b')");
            statement.executeBatch();
            statement.executeQuery("SELECT missing FROM nowhere");
        } catch (SQLException expected) {
            checksum += expected.getErrorCode();
        }
        try (PreparedStatement insert = db.prepareStatement("INSERT INTO item (id, price) VALUES (?, ?)")) {
            for (int id = 0; id < 50; id++) {
                insert.setInt(1, id);
                insert.setInt(2, id * 7 % 101);
                insert.addBatch();
            }
            checksum += insert.executeBatch().length;
        }
        try (CallableStatement call = db.prepareCall("CALL ABS(-3)")) {
            call.execute();
        }
        early = db.prepareStatement("UPDATE item SET note = ? WHERE id = 1");
    }

    static void listOrders() throws SQLException {
        try (Statement statement = wrapped(db.createStatement()); ResultSet ids = statement.executeQuery("SELECT id FROM item WHERE id BETWEEN 1 AND 20")) {
            while (ids.next()) {
                checksum += priceOf(ids.getInt(1));
            }
        }
    }

    static int priceOf(int id) throws SQLException {
        try (PreparedStatement query = db.prepareStatement("SELECT price FROM item WHERE id = ?")) {
            query.setInt(1, id);
            ResultSet row = query.executeQuery();
            row.next();
            // The switches put instructions of varying length before a call to JDBC.
            switch (id) { case 1: case 2: case 3: checksum++; break; default: }
            switch (id) { case 4: case 4000: checksum += 2; break; default: }
            return row.getInt(1) + (row.next() ? 1 : 0);
        }
    }

    /** Is the slowest on any machine, since it takes as long as all the other statements did, and more. */
    static void report() throws SQLException {
        long millis = otherSqlNanos / 1_000_000 + 5;
        otherSqlNanos = 0;
        try (Statement statement = db.createStatement()) {
            statement.execute("SELECT price, PAUSE(" + millis + ") FROM item WHERE id = 7 AND note IS DISTINCT FROM 'literal-secret'");
            for (ResultSet rows = statement.getResultSet(); rows.next(); ) {
                checksum += rows.getInt(1);
            }
        }
    }

    static void restock() throws SQLException {
        early.setString(1, "parameter-secret");
        checksum += early.executeUpdate();
    }

    /** Each lock is held until the worker is seen to wait for it, however slow the machine is. */
    static void contend() throws Exception {
        Thread thread = worker.submit(Thread::currentThread).get();
        Future<?> done;
        synchronized (ledger) {
            done = worker.submit(Shop::book);
            do {
                Thread.sleep(2);
            } while (thread.getState() != Thread.State.BLOCKED);
            Thread.sleep(5);
        }
        done.get();
        stock.lock();
        done = worker.submit(Shop::reserve);
        while (!stock.hasQueuedThreads() || thread.getState() != Thread.State.WAITING) {
            Thread.sleep(1);
        }
        Thread.sleep(3);
        stock.unlock();
        done.get();
    }

    static void book() {
        synchronized (ledger) {
            sink++;
        }
    }

    static void reserve() {
        stock.lock();
        stock.unlock();
    }

    static void charge() throws IOException {
        bank.getOutputStream().write(1);
        checksum += bank.getInputStream().read();
    }

    static Socket openBank() throws IOException {
        ServerSocket server = new ServerSocket(0, 1, InetAddress.getLoopbackAddress());
        daemon(() -> {
            try (Socket client = server.accept()) {
                while (client.getInputStream().read() >= 0) {
                    Thread.sleep(10);
                    client.getOutputStream().write(1);
                }
            } catch (IOException | InterruptedException e) {
                throw new IllegalStateException(e);
            }
        }).start();
        return new Socket(server.getInetAddress(), server.getLocalPort());
    }

    static Thread daemon(Runnable work) {
        Thread thread = new Thread(work);
        thread.setDaemon(true);
        return thread;
    }
}
