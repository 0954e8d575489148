package mapbox.meter.count;

import mapbox.meter.Resource;

/**
 * The budgets of one run. What is drawn from an account is drawn from all those around it, and the
 * outermost is the lock for them all.
 */
public final class Account {
    /** Of the threads that are in no run. Nothing is drawn from it. */
    static final Account HOST = new Account(null, Long.MAX_VALUE, Long.MAX_VALUE);

    private static final int SAMPLES_PER_BUDGET = 4096;
    private static final long MAX_GRAIN = 64 << 10;

    final Account outermost;
    /** About how many bytes of small objects one sample stands for; 0 if memory has no limit. */
    final long grain;
    final Samples samples;
    /** In the outermost account: a second thread may come, so none may take a large lease. */
    volatile boolean shared;

    private final Account parent;
    private final long[] limits;
    private final long[] left;
    private long unsampled;
    private volatile boolean closed;
    private volatile Resource lacked;

    Account(Account parent, long maxMemory, long maxInstructions) {
        this.parent = parent;
        outermost = parent == null ? this : parent.outermost;
        samples = parent == null ? new Samples() : parent.samples;
        limits = new long[] {maxInstructions, maxMemory};
        left = limits.clone();
        long inherited = parent == null ? 0 : parent.grain;
        long own = Math.max(1, Math.min(maxMemory / SAMPLES_PER_BUDGET, MAX_GRAIN));
        grain = maxMemory == Long.MAX_VALUE || inherited != 0 && inherited < own ? inherited : own;
    }

    long limit(Resource resource) {
        return limits[resource.ordinal()];
    }

    /** What has been drawn and not given back. */
    long drawn(Resource resource) {
        synchronized (outermost) {
            return limit(resource) - left[resource.ordinal()];
        }
    }

    /** The budget whose lack closed this account, or null. */
    Resource lacked() {
        return lacked;
    }

    boolean isWithin(Account other) {
        for (Account account = this; account != null; account = account.parent) {
            if (account == other) {
                return true;
            }
        }
        return false;
    }

    boolean isOver() {
        for (Account account = this; account != null; account = account.parent) {
            if (account.closed) {
                return true;
            }
        }
        return false;
    }

    /**
     * Takes what is needed, or more, up to what is wanted or half of what is left. Returns the
     * amount, or -1 if the need cannot be met.
     */
    long draw(Resource resource, long needed, long wanted) {
        synchronized (outermost) {
            long available = Long.MAX_VALUE;
            for (Account account = this; account != null; account = account.parent) {
                available = Math.min(available, account.left[resource.ordinal()]);
            }
            if (available < needed || isOver()) {
                return -1;
            }
            long amount = Math.max(needed, Math.min(wanted, available / 2));
            giveBack(resource, -amount);
            return amount;
        }
    }

    void giveBack(Resource resource, long amount) {
        int index = resource.ordinal();
        synchronized (outermost) {
            for (Account account = this; account != null; account = account.parent) {
                account.left[index] += amount;
            }
        }
    }

    /** Keeps spent bytes that no sample stands for yet, for the next thread that comes. */
    void leaveUnsampled(long bytes) {
        if (bytes != 0) {
            synchronized (outermost) {
                if (closed && parent != null) {
                    parent.leaveUnsampled(bytes);
                } else {
                    unsampled += bytes;
                }
            }
        }
    }

    long takeUnsampled() {
        if (grain == 0) {
            return 0;
        }
        synchronized (outermost) {
            long bytes = unsampled;
            unsampled = 0;
            return bytes;
        }
    }

    /** The outermost account that cannot meet a need which this one has just failed to. */
    Account culprit(Resource resource, long needed) {
        Account culprit = this;
        synchronized (outermost) {
            for (Account account = this; account != null; account = account.parent) {
                if (account.left[resource.ordinal()] < needed) {
                    culprit = account;
                }
            }
        }
        return culprit;
    }

    /** Returns false if it was closed already. The cause is null if the run has simply ended. */
    boolean close(Resource cause) {
        synchronized (outermost) {
            if (closed) {
                return false;
            }
            lacked = cause;
            closed = true;
            leaveUnsampled(takeUnsampled());
            return true;
        }
    }
}
