package shop;

import com.sun.management.HotSpotDiagnosticMXBean;
import java.lang.management.ManagementFactory;
import java.lang.ref.SoftReference;
import java.util.*;
import java.util.concurrent.*;

/**
 * Plants leaks and dumps its own heap. Arguments: the file, a count, and the names of the leaks.
 * With "-" for the file it prints "ready", and waits for jcmd until its input ends.
 */
public class Leaks {
    public static void main(String[] args) throws Exception {
        int n = Integer.parseInt(args[1]);
        for (String leak : Arrays.copyOfRange(args, 2, args.length)) plant(leak, n);
        if (args[0].equals("-")) {
            System.out.println("ready");
            System.in.readAllBytes();
        } else {
            ManagementFactory.getPlatformMXBean(HotSpotDiagnosticMXBean.class).dumpHeap(args[0], true);
        }
        System.exit(0);
    }

    static void plant(String leak, int n) throws Exception {
        switch (leak) {
            case "map":
                for (int i = 0; i < n; i++) Cache.ENTRIES.put("secret-" + i, new Order());
                break;
            case "listeners":
                for (int i = 0; i < n; i++) EventBus.INSTANCE.listeners.add(new Screen());
                break;
            case "threadlocal":
                for (int t = 0; t < 20; t++) park(ready -> {
                    for (int i = 0; i < n / 20; i++) Context.BUFFER.get().add(new Order());
                    ready.run();
                });
                break;
            case "local":
                park(ready -> Batch.collect(n, ready));
                break;
            case "shared":
                for (int i = 0; i < n; i++) {
                    Order order = new Order();
                    Index.BY_ID.put(i, order);
                    Index.HISTORY.add(order);
                }
                break;
            case "spread":
                for (int s = 0; s < 100; s++) {
                    Session session = new Session();
                    Session.OPEN.put(s, session);
                    for (int i = 0; i < n / 100; i++) session.history.add(new Order());
                }
                break;
            case "soft":
                for (int i = 0; i < n; i++) Cache.SOFT.add(new SoftReference<>(new byte[4000]));
                break;
            case "chain":
                for (int i = 0; i < n; i++) Link.head = new Link(Link.head);
                break;
            case "tiny":
                for (int i = 0; i < n; i++) Cache.NAMES.put(i, Integer.toString(i));
                break;
            case "boxes":
                for (int i = 0; i < n; i++) Cache.NUMBERS.add(i);
                break;
            case "none":
                break;
            default:
                throw new IllegalArgumentException(leak);
        }
    }

    /** Starts a thread, and returns once it has called back, where it then stays. */
    static void park(java.util.function.Consumer<Runnable> work) throws Exception {
        CountDownLatch ready = new CountDownLatch(1);
        new Thread(() -> work.accept(() -> {
            ready.countDown();
            new Semaphore(0).acquireUninterruptibly();
        }), "secret-thread").start();
        ready.await();
    }
}

class Order { final byte[] body = new byte[500]; }

class Screen { final byte[] pixels = new byte[500]; final EventBus bus = EventBus.INSTANCE; }

class Cache {
    static final Map<String, Order> ENTRIES = new HashMap<>();
    static final Map<Integer, String> NAMES = new HashMap<>();
    static final List<Integer> NUMBERS = new ArrayList<>();
    static final List<SoftReference<byte[]>> SOFT = new ArrayList<>();
}

class EventBus {
    static final EventBus INSTANCE = new EventBus();
    final List<Screen> listeners = new ArrayList<>();
}

class Context { static final ThreadLocal<List<Order>> BUFFER = ThreadLocal.withInitial(ArrayList::new); }

class Index {
    static final Map<Integer, Order> BY_ID = new ConcurrentHashMap<>();
    static final List<Order> HISTORY = new LinkedList<>();
}

class Session {
    static final Map<Integer, Session> OPEN = new HashMap<>();
    final Deque<Order> history = new ArrayDeque<>();
}

class Link {
    static Link head;
    final Link next;
    Link(Link next) { this.next = next; }
}

class Batch {
    static void collect(int n, Runnable ready) {
        List<Order> orders = new ArrayList<>();
        for (int i = 0; i < n; i++) orders.add(new Order());
        ready.run();
        java.lang.ref.Reference.reachabilityFence(orders);
    }
}
