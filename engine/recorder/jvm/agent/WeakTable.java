package perflab;

import java.lang.ref.Reference;
import java.lang.ref.ReferenceQueue;
import java.lang.ref.WeakReference;
import java.util.concurrent.ConcurrentHashMap;

/** Attaches values to the program's objects without keeping them alive or calling any of their methods. Nulls are ignored. */
final class WeakTable<V> {
    private final ConcurrentHashMap<Key, V> values = new ConcurrentHashMap<>();
    private final ReferenceQueue<Object> collected = new ReferenceQueue<>();

    void put(Object owner, V value) {
        for (Reference<?> gone; (gone = collected.poll()) != null; ) {
            values.remove(gone);
        }
        if (owner != null && value != null) {
            values.put(new Key(owner, collected), value);
        }
    }

    V get(Object owner) {
        return values.get(new Key(owner, null));
    }

    V remove(Object owner) {
        return values.remove(new Key(owner, null));
    }

    private static final class Key extends WeakReference<Object> {
        private final int hash;

        Key(Object owner, ReferenceQueue<Object> queue) {
            super(owner, queue);
            hash = System.identityHashCode(owner);
        }

        @Override
        public int hashCode() {
            return hash;
        }

        @Override
        public boolean equals(Object other) {
            Object owner = get();
            return other == this || owner != null && other instanceof Key && ((Key) other).get() == owner;
        }
    }
}
