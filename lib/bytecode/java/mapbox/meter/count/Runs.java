package mapbox.meter.count;

import java.lang.instrument.Instrumentation;
import jdk.internal.misc.Unsafe;
import mapbox.meter.Resource;
import mapbox.meter.ResourceLimitException;

/** Begins and ends runs, and moves threads between them. */
public final class Runs {
    /** The JDK's version, which is one that Agent accepts. */
    public static final int JAVA =
        Integer.parseInt(System.getProperty("java.specification.version"));

    /** Frames that must fit on the stack before a move, so that the move back fits too. */
    private static final int HEADROOM = 256;
    private static final int MOST_CAUSES = 16;
    private static final Unsafe UNSAFE = Unsafe.getUnsafe();
    private static final long CAUSE = UNSAFE.objectFieldOffset(Throwable.class, "cause");

    private static Instrumentation jvm;
    private static Account base = Account.HOST;

    private Runs() { }

    /** Must come before all else in this package. The program is null if only runs have limits. */
    public static void start(Instrumentation instrumentation, Account program) {
        jvm = instrumentation;
        if (program != null) {
            base = program;
        }
        ThreadBudgets.mine();
        // This has the JDK initialise what ClassValue needs while the stack is still shallow.
        Sizes.ofInstance(Object.class);
    }

    static Instrumentation instrumentation() {
        return jvm;
    }

    /** The account of a thread that no run has made: the host's, or the whole program's. */
    static Account base() {
        return base;
    }

    /** Does the calling thread have a budget? */
    public static boolean isMetered() {
        return ThreadBudgets.mine().account() != Account.HOST;
    }

    /** Is the calling thread in a call of Meter.run, or working for one? */
    public static boolean isInRun() {
        return ThreadBudgets.mine().account() != base;
    }

    /** Has the calling thread's run ended? */
    public static boolean isOver() {
        return ThreadBudgets.mine().account().isOver();
    }

    /** For a wait that an interrupt would not end. */
    public static void stopIfOver() {
        if (isOver()) {
            throw Stop.INSTANCE;
        }
    }

    /** See Meter.run. */
    public static long run(Runnable code, long maxMemory, long maxInstructions) {
        ThreadBudget lease = ThreadBudgets.mine();
        Account outer = lease.account();
        Account account = new Account(outer == Account.HOST ? null : outer, maxMemory,
                                      maxInstructions);
        enter(account);
        Resource lacked = null;
        try {
            code.run();
        } catch (Throwable failure) {
            if (maxMemory != Long.MAX_VALUE && comesOfFullHeap(failure)) {
                lacked = Resource.MEMORY;
            } else if (!account.isOver()) {
                // Otherwise the JDK has wrapped the Stop, or put another failure in its place.
                throw failure;
            }
        } finally {
            try {
                lease.settle();
                end(account, lacked);
            } finally {
                lease.moveTo(outer);
            }
        }
        if (outer.isOver()) {
            throw Stop.INSTANCE;
        }
        lacked = account.lacked();
        if (lacked != null) {
            throw new ResourceLimitException(lacked, account.limit(lacked), executed(account));
        }
        return executed(account);
    }

    /** A future wraps the error of its task. The program may have overridden getCause. */
    public static boolean comesOfFullHeap(Throwable failure) {
        Throwable cause = failure;
        for (int i = 0; i < MOST_CAUSES && cause != null; i++) {
            if (cause instanceof OutOfMemoryError) {
                return true;
            }
            cause = (Throwable) UNSAFE.getReference(cause, CAUSE);
        }
        return false;
    }

    static long executed(Account account) {
        ThreadBudget.pin();
        try {
            long count = account.drawn(Resource.INSTRUCTIONS);
            if (account.outermost.shared || account == base) {
                for (ThreadBudget lease : ThreadBudgets.all()) {
                    long unspent = lease.fuel;
                    count -= lease.account().isWithin(account) ? Math.min(unspent, count) : 0;
                }
            }
            return count;
        } finally {
            ThreadBudget.unpin();
        }
    }

    /** Closes an account that the caller is in. Other threads stop when their leases run out. */
    static void end(Account account, Resource lacked) {
        ThreadBudget.pin();
        try {
            if (!account.close(lacked)) {
                return;
            }
            if (account == base) {
                Program.exhausted();
            }
            if (account.outermost.shared) {
                for (ThreadBudget lease : ThreadBudgets.all()) {
                    if (lease.thread != Thread.currentThread()) {
                        lease.wake(account);
                    }
                }
            }
        } finally {
            ThreadBudget.unpin();
        }
    }

    /** The calling thread has made something that another thread may run. */
    public static void own(Object work) {
        Account account = ThreadBudgets.mine().account();
        if (account != base) {
            Owners.set(work, account);
        }
    }

    /** The calling thread has made a worker for a pool, and is about to start it. */
    public static void hire(Object pool, Thread worker) {
        if (worker != null && Owners.of(pool, base) == base) {
            ThreadBudgets.mine().hostsWorker = ThreadBudgets.idOf(worker);
        }
    }

    /** A stopped run shuts down no pool, so its threads must not keep the JVM from ending. */
    public static void starting(Thread thread) {
        if (Owners.of(thread, base) != base
                && ThreadBudgets.idOf(thread) != ThreadBudgets.mine().hostsWorker
            && !thread.isAlive()) {
            thread.setDaemon(true);
        }
    }

    /** Another thread may soon join the caller's account, which is returned. */
    public static Account share() {
        ThreadBudget lease = ThreadBudgets.mine();
        Account account = lease.account();
        if (account != Account.HOST) {
            lease.trimLease();
            account.outermost.shared = true;
        }
        return account;
    }

    /** Moves to the run that made a task, if one did. Returns what to pass to leave. */
    public static Account enterTask(Object task) {
        Account owner = Owners.of(task, null);
        return owner == null ? null : enter(owner);
    }

    /** Moves to whoever made a pool, not whoever made it grow. Returns what to pass to leave. */
    public static Account enterPool(Object pool) {
        // A clone has had no constructor, so nobody is known to have made it.
        return pool instanceof Cloneable ? enterTask(pool) : enter(Owners.of(pool, base));
    }

    private static Account enter(Account account) {
        ThreadBudget lease = ThreadBudgets.mine();
        Account previous = lease.account();
        if (account == previous) {
            return null;
        }
        descend(HEADROOM);
        lease.moveTo(account);
        return previous;
    }

    private static int descend(int frames) {
        return frames == 0 ? 0 : descend(frames - 1) + 1;
    }

    /** Undoes a move. */
    public static void leave(Account previous) {
        if (previous != null) {
            ThreadBudgets.mine().moveTo(previous);
        }
    }

    /** A task for a pool, which takes the caller's account along if the pool is another's. */
    public static Runnable carry(Object pool, Runnable task) {
        Account account = share();
        if (task == null || account == Owners.of(pool, base)) {
            return task;
        }
        return new Runnable() {
            @Override
            public void run() {
                Account previous = enter(account);
                try {
                    task.run();
                } catch (Stop expected) {
                    return; // The worker is not the run's to end.
                } finally {
                    leave(previous);
                }
            }
        };
    }
}
