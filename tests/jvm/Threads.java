import java.lang.ref.Cleaner;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.ForkJoinPool;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.RecursiveAction;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.concurrent.locks.ReentrantLock;
import java.util.stream.IntStream;

/** The ways to have another thread do the work. */
final class Threads {
    static final int PATIENCE = 30;

    private Threads() { }

    interface Handover {
        void start(Runnable work) throws Exception;
    }

    private static final class Task extends RecursiveAction implements Cloneable {
        private static final long serialVersionUID = 1;
        private transient Runnable work;

        Task copyFor(Runnable chosen) throws CloneNotSupportedException {
            work = chosen;
            return (Task) clone();
        }

        @Override
        protected void compute() {
            work.run();
        }
    }

    private static final class Pool extends ThreadPoolExecutor implements Cloneable {
        private Runnable work;

        Pool() {
            super(0, 1, 1, TimeUnit.MILLISECONDS, new LinkedBlockingQueue<>());
        }

        Pool copyFor(Runnable chosen) throws CloneNotSupportedException {
            work = chosen;
            return (Pool) clone();
        }

        @Override
        protected void beforeExecute(Thread thread, Runnable task) {
            work.run();
        }
    }

    static void all() throws Exception {
        ExecutorService pool = Executors.newFixedThreadPool(2);
        ScheduledExecutorService timer = Executors.newScheduledThreadPool(1);
        both("thread", work -> new Thread(work).start());
        both("thread's thread", work -> new Thread(() -> new Thread(work).start()).start());
        both("own pool", work -> {
            ExecutorService own = Executors.newSingleThreadExecutor();
            own.execute(work);
            own.shutdown();
        });
        both("host's pool", pool::execute);
        both("host's pool, submitted", pool::submit);
        both("host's timer", work -> timer.schedule(work, 1, TimeUnit.MILLISECONDS));
        both("common pool", ForkJoinPool.commonPool()::execute);
        both("parallel stream", work -> IntStream.range(0, 4).parallel().forEach(i -> work.run()));
        both("delayed future", work -> new CompletableFuture<>()
            .completeOnTimeout(1, 1, TimeUnit.MILLISECONDS).thenRun(work));
        both("cloned task", work -> ForkJoinPool.commonPool().execute(new Task().copyFor(work)));
        both("cloned pool", work -> new Pool().copyFor(work).execute(() -> { }));
        both("cleaner", work -> {
            Cleaner.create().register(new Object(), work);
            System.gc();
        });
        Host.say("host's pools afterwards", pool.submit(() -> Host.spin(2_000_000)).get()
            + " " + timer.submit(() -> Host.spin(2_000_000)).get()
            + " " + CompletableFuture.supplyAsync(() -> Host.spin(2_000_000),
                                                  ForkJoinPool.commonPool()).get());
        Host.say("host interrupted", Thread.interrupted());
        sharing();
        leftBehind();
        waiting();
        uninterruptible();
        daemons();
        sideBySide(pool);
        pool.shutdown();
        timer.shutdown();
    }

    static void both(String name, Handover handover) {
        Host.check("short " + name, () -> await(handover, 1000));
        Host.check(name, () -> await(handover, Host.ENDLESS));
    }

    private static void await(Handover handover, long turns) throws Exception {
        CountDownLatch done = new CountDownLatch(1);
        handover.start(() -> {
            Host.spin(turns);
            done.countDown();
        });
        if (!done.await(PATIENCE, TimeUnit.SECONDS)) {
            throw new AssertionError("nothing woke the run");
        }
    }

    private static void sharing() {
        for (int threads : new int[] {3, 4}) {
            Host.check(threads + " threads of 312,000", () -> {
                for (int i = 0; i < threads; i++) {
                    Thread thread = new Thread(() -> Host.spin(24_000));
                    thread.start();
                    thread.join();
                }
            });
        }
    }

    private static void leftBehind() throws Exception {
        Thread[] left = new Thread[1];
        CompletableFuture<Object> hosts = new CompletableFuture<>();
        CompletableFuture<?>[] stage = new CompletableFuture<?>[1];
        Host.check("leaving work behind", Host.MEMORY, Long.MAX_VALUE, () -> {
            stage[0] = hosts.thenRun(() -> Host.spin(10));
            left[0] = new Thread(Host::forever);
            left[0].start();
        });
        left[0].join(TimeUnit.SECONDS.toMillis(PATIENCE));
        hosts.complete(hosts);
        Host.say("work left behind is stopped",
                 !left[0].isAlive() && stage[0].isCompletedExceptionally());
    }

    private static void waiting() {
        for (long turns : new long[] {1000, Host.ENDLESS}) {
            boolean[] caught = {false};
            String outcome = Host.outcome(Host.MEMORY, Host.INSTRUCTIONS, () -> {
                Thread waiter = Thread.currentThread();
                new Thread(() -> {
                    Host.spin(turns);
                    waiter.interrupt();
                }).start();
                try {
                    Thread.sleep(TimeUnit.SECONDS.toMillis(PATIENCE));
                } catch (InterruptedException expected) {
                    caught[0] = true;
                }
            });
            Host.say(turns == Host.ENDLESS ? "woken to be stopped" : "woken by its own thread",
                     outcome + " " + caught[0]);
        }
    }

    private static void uninterruptible() {
        for (long turns : new long[] {1000, Host.ENDLESS}) {
            String prefix = turns == Host.ENDLESS ? "" : "short ";
            Host.check(prefix + "join", () -> {
                CompletableFuture<Long> sum = new CompletableFuture<>();
                new Thread(() -> sum.complete(Host.spin(turns))).start();
                sum.join();
            });
            Host.check(prefix + "lock", () -> contend(turns));
        }
    }

    private static void contend(long turns) throws InterruptedException {
        ReentrantLock lock = new ReentrantLock();
        CountDownLatch held = new CountDownLatch(1);
        new Thread(() -> {
            lock.lock();
            held.countDown();
            for (int i = 0; i < PATIENCE * 1000 && !lock.hasQueuedThreads(); i++) {
                LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(1));
            }
            Host.spin(turns);
            lock.unlock();
        }).start();
        held.await(PATIENCE, TimeUnit.SECONDS);
        Thread.currentThread().interrupt();
        lock.lock();
        if (!Thread.interrupted() || lock.getHoldCount() != 1) {
            throw new AssertionError("the lock was not taken as it is without the meter");
        }
    }

    private static void daemons() throws Exception {
        ExecutorService hosts = Executors.newSingleThreadExecutor();
        Callable<Boolean> isDaemon = () -> Thread.currentThread().isDaemon();
        ExecutorService[] own = new ExecutorService[1];
        Host.outcome(Host.MEMORY, Host.INSTRUCTIONS, () -> {
            own[0] = Executors.newSingleThreadExecutor();
            Host.say("daemons in the pools of run and host",
                     own[0].submit(isDaemon).get() + " " + hosts.submit(isDaemon).get());
        });
        own[0].shutdown();
        hosts.shutdown();
    }

    private static void sideBySide(ExecutorService pool) throws Exception {
        CountDownLatch begun = new CountDownLatch(1);
        CountDownLatch ended = new CountDownLatch(1);
        CompletableFuture<String> honest = CompletableFuture.supplyAsync(() ->
            Host.outcome(Host.MEMORY, Host.INSTRUCTIONS, () -> {
                begun.countDown();
                ended.await(PATIENCE, TimeUnit.SECONDS);
                Host.spin(70_000);
            }), pool);
        begun.await(PATIENCE, TimeUnit.SECONDS);
        String greedy = Host.outcome(Host.MEMORY, Host.INSTRUCTIONS, Host::forever);
        ended.countDown();
        Host.say("side by side", greedy + " " + honest.get());
    }
}
