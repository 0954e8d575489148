package mapbox.meter.count;

import java.lang.ref.Reference;
import java.lang.ref.ReferenceQueue;
import java.lang.ref.WeakReference;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/** Which run made each thread, pool and task. No method of theirs is called, and none is kept. */
final class Owners {
    private static final Map<Identity, Account> MAP = new ConcurrentHashMap<>();
    private static final ReferenceQueue<Object> GONE = new ReferenceQueue<>();

    private Owners() { }

    private static final class Identity extends WeakReference<Object> {
        private final int hash;

        Identity(Object object, ReferenceQueue<Object> queue) {
            super(object, queue);
            hash = System.identityHashCode(object);
        }

        @Override
        public int hashCode() {
            return hash;
        }

        @Override
        public boolean equals(Object other) {
            Object object = get();
            return this == other
                || object != null && other instanceof Identity that && that.refersTo(object);
        }
    }

    static void set(Object object, Account account) {
        ThreadBudget.pin();
        try {
            for (Reference<?> gone = GONE.poll(); gone != null; gone = GONE.poll()) {
                MAP.remove(gone);
            }
            MAP.put(new Identity(object, GONE), account);
        } finally {
            ThreadBudget.unpin();
        }
    }

    static Account of(Object object, Account otherwise) {
        return MAP.isEmpty() ? otherwise : MAP.getOrDefault(new Identity(object, null), otherwise);
    }
}
