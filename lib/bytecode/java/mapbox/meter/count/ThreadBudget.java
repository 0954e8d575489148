package mapbox.meter.count;

import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;
import java.util.concurrent.locks.ReentrantReadWriteLock;
import jdk.internal.vm.annotation.DontInline;
import jdk.internal.vm.annotation.ForceInline;
import mapbox.meter.Resource;
import stub.Continuation;

/**
 * What one thread has drawn from its account and not yet spent. Only that thread changes the
 * amounts, so spending needs no lock. They are drawn first, so no budget is ever overrun.
 */
public abstract class ThreadBudget {
    private static final long FIRST_LEASE = 256;
    private static final long FIRST_VIRTUAL_LEASE = 16;
    private static final long LARGEST_LEASE = 1 << 16;
    private static final int GRAINS_PER_LEASE = 4;

    /** Instructions. */
    protected long fuel;
    /** Does memory have a limit? */
    protected boolean weighing;

    final Thread thread = Thread.currentThread();
    /** The id of the worker that this thread last made for a pool of the host's. */
    long hostsWorker;
    /** There may be a million, so each must hold little that it has not spent. */
    private final boolean virtual = thread.getClass().getName().equals("java.lang.VirtualThread");
    private volatile Account account = Account.HOST;
    private long lease;
    /** Bytes. It falls below 0 if constructors make more objects before their own is paid for. */
    private long room;
    /** The bytes spent since the last sample, and how many there must be before the next. */
    private long unsampled;
    private long gap;
    private long random;
    private boolean woken;

    protected ThreadBudget() { }

    /**
     * From Java 24, a virtual thread that waits for a monitor leaves its carrier, and needs one
     * again when its turn comes. If every carrier then waits for the same monitor, as one does in a
     * class initialiser, none ever runs. So a thread is pinned wherever the meter takes a monitor.
     */
    @ForceInline
    static void pin() {
        if (Runs.JAVA >= 24) {
            Continuation.pin();
        }
    }

    @ForceInline
    static void unpin() {
        if (Runs.JAVA >= 24) {
            Continuation.unpin();
        }
    }

    final Account account() {
        return account;
    }

    /** Gives back what is unspent, so that the next block or allocation must ask the account. */
    final void settle() {
        pin();
        try {
            long instructions = fuel;
            long bytes = room;
            fuel = 0;
            room = 0;
            if (account != Account.HOST) {
                account.giveBack(Resource.INSTRUCTIONS, instructions);
                account.giveBack(Resource.MEMORY, bytes);
            }
        } finally {
            unpin();
        }
    }

    /** Gives back more fuel than a thread may hold while others need it. */
    final void trimLease() {
        if (fuel > lease) {
            settle();
        }
    }

    /** Gives back all that a waiting virtual thread would keep from the others. */
    final void rest() {
        pin();
        try {
            settle();
            account.leaveUnsampled(unsampled);
            unsampled = 0;
            lease = FIRST_VIRTUAL_LEASE;
        } finally {
            unpin();
        }
    }

    final void moveTo(Account next) {
        pin();
        try {
            move(next);
        } finally {
            unpin();
        }
    }

    private synchronized void move(Account next) {
        settle();
        account.leaveUnsampled(unsampled);
        account = next;
        weighing = next.grain != 0;
        lease = virtual ? FIRST_VIRTUAL_LEASE : FIRST_LEASE;
        unsampled = next.takeUnsampled();
        gap = next.grain;
        if (woken && !next.isOver()) {
            woken = false;
            Thread.interrupted();
        }
        // While no block has had to refuel, the JIT compiler leaves that call out of every loop.
        fuel = Math.max(0, drawFuel(0));
    }

    /** The thread may have been woken to be stopped, and must not go back to waiting. */
    protected final void dropLeaseIfOver() {
        if (account.isOver()) {
            settle();
        }
    }

    /** In a run, takes and returns a lock that is known to be reentrant. Otherwise returns null. */
    protected final Lock takeInRun(Object object) {
        Class<?> type = object == null || account == Runs.base() ? null : object.getClass();
        if (type != ReentrantLock.class && type != ReentrantReadWriteLock.ReadLock.class
            && type != ReentrantReadWriteLock.WriteLock.class) {
            return null;
        }
        Lock lock = (Lock) object;
        boolean interrupted = false;
        while (true) {
            Runs.stopIfOver();
            try {
                lock.lockInterruptibly();
                break;
            } catch (InterruptedException expected) {
                interrupted = true;
            }
        }
        if (interrupted) {
            thread.interrupt();
        }
        return lock;
    }

    /** Interrupts the thread if it is in this account, which is over. */
    final synchronized void wake(Account ended) {
        if (account.isWithin(ended)) {
            woken = true;
            try {
                thread.interrupt();
            } catch (Stop expected) {
                return; // The program has overridden interrupt.
            }
        }
    }

    private long drawFuel(int needed) {
        if (account == Account.HOST) {
            return Long.MAX_VALUE;
        }
        return account.draw(Resource.INSTRUCTIONS, needed,
                            account.outermost.shared ? lease : Long.MAX_VALUE);
    }

    /** Sees that there is fuel for so many instructions, or ends the run. */
    @DontInline
    protected final void refuel(int cost) {
        pin();
        try {
            long needed = cost - fuel;
            long drawn = drawFuel((int) needed);
            if (drawn < 0) {
                throw exhausted(Resource.INSTRUCTIONS, needed);
            }
            fuel = account == Account.HOST ? drawn : fuel + drawn;
            lease = Math.min(2 * lease, LARGEST_LEASE);
        } finally {
            unpin();
        }
    }

    /** Sees that there is room for so many bytes, or ends the run. */
    @ForceInline
    protected final void reserve(long bytes) {
        if (room < bytes) {
            makeRoom(bytes - room);
        }
    }

    @DontInline
    private void makeRoom(long needed) {
        pin();
        try {
            long wanted = GRAINS_PER_LEASE * account.grain;
            if (virtual) {
                wanted = Math.min(wanted, lease);
                unsampled += account.takeUnsampled();
            }
            long drawn = account.draw(Resource.MEMORY, needed, wanted);
            if (drawn < 0) {
                account.samples.sweep();
                drawn = account.draw(Resource.MEMORY, needed, wanted);
            }
            if (drawn < 0 && !account.isOver()) {
                System.gc();
                account.samples.sweep();
                drawn = account.draw(Resource.MEMORY, needed, wanted);
            }
            if (drawn < 0) {
                throw exhausted(Resource.MEMORY, needed);
            }
            room += drawn;
        } finally {
            unpin();
        }
    }

    /** Pays for a new object out of the room that was reserved. */
    @ForceInline
    protected final void spend(Object object, long bytes) {
        room -= bytes;
        unsampled += bytes;
        if (unsampled >= gap) {
            sample(object, bytes);
        }
    }

    /** Pays for memory outside the heap, which is given back once its holder is collected. */
    final void chargeOffHeap(Object holder, long bytes) {
        if (weighing && bytes > 0) {
            reserve(Math.min(bytes, Sizes.ENORMOUS));
            spend(holder, bytes);
        }
    }

    /**
     * A large object is watched for itself. A small one stands for those since the last sample, at
     * uneven gaps, lest they fall in step with a loop.
     */
    @DontInline
    private void sample(Object object, long bytes) {
        long grain = account.grain;
        long weight = bytes >= grain ? bytes : unsampled;
        unsampled -= weight;
        if (unsampled == 0) {
            random = random * 6364136223846793005L + 1442695040888963407L;
            gap = grain / 2 + (random >>> Integer.SIZE) % grain;
        }
        pin();
        try {
            account.samples.add(object, account, weight);
        } finally {
            unpin();
        }
        reserve(0);
    }

    private Stop exhausted(Resource resource, long needed) {
        Account culprit = account.isOver() ? null : account.culprit(resource, needed);
        settle();
        if (culprit != null) {
            Runs.end(culprit, resource);
        }
        return Stop.INSTANCE;
    }
}
