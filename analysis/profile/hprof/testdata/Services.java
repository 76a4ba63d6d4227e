package shop;

import com.sun.management.HotSpotDiagnosticMXBean;
import java.lang.management.ManagementFactory;
import java.util.*;
import java.util.concurrent.*;

/** Plants leaks in the instance fields of a service. It takes the arguments that Leaks takes. */
public class Services {
    enum Audit {
        INSTANCE;
        final StringBuilder trail = new StringBuilder();
    }

    record Receipt(int number, byte[] body) {
        Receipt(int number) { this(number, new byte[500]); }
    }

    record Mail(Receipt receipt) implements Runnable {
        public void run() {}
    }

    static class Reminder extends TimerTask {
        final Receipt receipt = new Receipt(0);
        public void run() {}
    }

    static class Ledger {
        final SortedMap<Integer, Receipt> receipts = Collections.synchronizedSortedMap(new TreeMap<>());
    }

    static class Mailer {
        final ExecutorService pool = Executors.newFixedThreadPool(2);
        final Timer reminders = new Timer();
        final ScheduledExecutorService timers = Executors.newSingleThreadScheduledExecutor();
    }

    static class Metrics {
        final Map<String, List<Receipt>> byRoute = new ConcurrentHashMap<>();
    }

    static class Journal {
        static class Line { Line previous, next; }
        Line first = new Line(), last = first;
        final List<Integer> offsets = new LinkedList<>();
    }

    static class Pages {
        final Map<Receipt, Mail> rendered = new WeakHashMap<>();
    }

    /** Stands for a framework's container, which has beans by name. */
    static final Map<String, Object> BEANS = new ConcurrentHashMap<>();

    static <T> T bean(T bean) {
        BEANS.put("secret-" + BEANS.size(), bean);
        return bean;
    }

    public static void main(String[] args) throws Exception {
        int n = Integer.parseInt(args[1]);
        for (int i = 0; i < 300; i++) bean(new Receipt(i));
        for (String leak : Arrays.copyOfRange(args, 2, args.length)) plant(leak, n);
        if (args[0].equals("-")) {
            System.out.println("ready");
            System.in.readAllBytes();
        } else {
            ManagementFactory.getPlatformMXBean(HotSpotDiagnosticMXBean.class).dumpHeap(args[0], true);
        }
        System.exit(0);
    }

    static void plant(String leak, int n) {
        switch (leak) {
            case "singleton" -> {
                Ledger ledger = bean(new Ledger());
                for (int i = 0; i < n; i++) ledger.receipts.put(i, new Receipt(i));
            }
            case "builder" -> Audit.INSTANCE.trail.append("secret-".repeat(70 * n));
            case "executor" -> {
                Mailer mailer = bean(new Mailer());
                for (int i = 0; i < 2; i++) mailer.pool.execute(() -> new Semaphore(0).acquireUninterruptibly());
                for (int i = 0; i < n; i++) mailer.pool.submit(new Mail(new Receipt(i)));
            }
            case "timers" -> {
                Mailer mailer = bean(new Mailer());
                for (int i = 0; i < n; i++) mailer.timers.schedule(new Mail(new Receipt(i)), 1, TimeUnit.DAYS);
            }
            case "reminders" -> {
                Mailer mailer = bean(new Mailer());
                for (int i = 0; i < n; i++) mailer.reminders.schedule(new Reminder(), TimeUnit.DAYS.toMillis(1));
            }
            case "lists" -> {
                Metrics metrics = bean(new Metrics());
                for (int i = 0; i < n; i++) metrics.byRoute.computeIfAbsent("secret-" + i % 50, route -> new ArrayList<>()).add(new Receipt(i));
            }
            case "journal" -> {
                Journal journal = bean(new Journal());
                for (int i = 0; i < n; i++) {
                    journal.last.next = new Journal.Line();
                    journal.last.next.previous = journal.last;
                    journal.last = journal.last.next;
                }
            }
            case "linkedlist" -> {
                Journal journal = bean(new Journal());
                for (int i = 0; i < n; i++) journal.offsets.add(i);
            }
            case "weakmap" -> {
                Pages pages = bean(new Pages());
                for (int i = 0; i < n; i++) {
                    Receipt key = new Receipt(i);
                    pages.rendered.put(key, new Mail(key));
                }
            }
            case "healthy" -> {
                java.net.http.HttpClient.newHttpClient();
                java.util.logging.Logger.getLogger("shop").fine(java.time.ZonedDateTime.now().toString());
                for (Locale locale : Locale.getAvailableLocales()) java.text.NumberFormat.getInstance(locale).format(n);
            }
            default -> throw new IllegalArgumentException(leak);
        }
    }
}
