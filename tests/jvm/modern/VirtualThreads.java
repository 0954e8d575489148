import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.Pipe;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.ForkJoinPool;
import java.util.concurrent.ForkJoinWorkerThread;
import java.util.concurrent.FutureTask;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import mapbox.meter.Meter;

/** Virtual threads, and the other new ways to have a thread do the work. */
final class VirtualThreads {
    private static final int CROWD = 5000;

    private VirtualThreads() { }

    static void all() throws Exception {
        Threads.both("virtual thread", Thread::startVirtualThread);
        Threads.both("virtual thread that sleeps", work -> Thread.startVirtualThread(() -> {
            LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(1));
            Thread.yield();
            work.run();
        }));
        Threads.both("virtual thread that reads", work ->
            Thread.startVirtualThread(Host.unchecked(() -> {
                readFromAnother();
                work.run();
            })));
        Threads.both("virtual thread's thread", work ->
            Thread.startVirtualThread(() -> Thread.ofPlatform().start(work)));
        Threads.both("thread for each task", work ->
            Executors.newThreadPerTaskExecutor(Thread.ofPlatform().factory()).execute(work));
        Threads.both("closed executor", work -> {
            try (ExecutorService own = Executors.newVirtualThreadPerTaskExecutor()) {
                own.submit(work);
            }
        });
        ExecutorService hosts = Executors.newVirtualThreadPerTaskExecutor();
        Threads.both("host's virtual executor", hosts::execute);
        Threads.both("carriers' pool", carriersPool()::execute);
        Threads.both("delayed executor",
                     CompletableFuture.delayedExecutor(1, TimeUnit.MILLISECONDS)::execute);
        if (ForkJoinPool.commonPool() instanceof ScheduledExecutorService timer) {
            Threads.both("common timer", work -> timer.schedule(work, 1, TimeUnit.MILLISECONDS));
            Host.say("common timer afterwards",
                     timer.schedule(() -> Host.spin(2_000_000), 1, TimeUnit.MILLISECONDS).get());
        }
        Host.say("virtual threads afterwards", hosts.submit(() -> {
            Thread.sleep(1);
            readFromAnother();
            return Host.spin(2_000_000);
        }).get());
        Host.say("run in a virtual thread", hosts.submit(() -> cost(2000) - cost(1000) + " "
            + Host.outcome(Host.MEMORY, Host.INSTRUCTIONS, Host::forever)).get());
        Host.check("crowd", () -> crowd(10));
        Host.check("crowd that holds much", () -> crowd(1000));
        wokenByARun();
    }

    private static long cost(long turns) {
        return Meter.run(() -> {
            Thread.yield();
            LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(1));
            Host.spin(turns);
        }, Host.MEMORY, Host.INSTRUCTIONS);
    }

    private static void readFromAnother() throws IOException {
        Pipe pipe = Pipe.open();
        try (Pipe.SourceChannel source = pipe.source(); Pipe.SinkChannel sink = pipe.sink()) {
            Thread.startVirtualThread(Host.unchecked(() -> {
                Thread.sleep(5);
                sink.write(ByteBuffer.allocate(1));
            }));
            source.read(ByteBuffer.allocate(1));
        }
    }

    private static ForkJoinPool carriersPool() {
        for (Thread thread : Thread.getAllStackTraces().keySet()) {
            if (thread.getClass().getSimpleName().equals("CarrierThread")) {
                return ((ForkJoinWorkerThread) thread).getPool();
            }
        }
        throw new AssertionError("there is no carrier");
    }

    /** All wait at once, and their leases alone would exceed both budgets. */
    private static void crowd(int bytes) {
        CountDownLatch all = new CountDownLatch(CROWD);
        byte[][] held = new byte[CROWD][];
        Host.kept = held;
        try (ExecutorService own = Executors.newVirtualThreadPerTaskExecutor()) {
            for (int i = 0; i < CROWD; i++) {
                int index = i;
                own.submit(() -> {
                    held[index] = new byte[bytes];
                    all.countDown();
                    return all.await(Threads.PATIENCE, TimeUnit.SECONDS);
                });
            }
        }
    }

    private static void wokenByARun() throws Exception {
        CountDownLatch woken = new CountDownLatch(1);
        FutureTask<Long> sum = new FutureTask<>(() -> {
            woken.await();
            return Host.spin(2_000_000);
        });
        Thread thread = Thread.startVirtualThread(sum);
        for (int i = 0; i < Threads.PATIENCE * 1000 && thread.getState() != Thread.State.WAITING;
             i++) {
            Thread.sleep(1);
        }
        Host.say("host's virtual thread, woken by a run",
                 Host.outcome(Host.MEMORY, Host.INSTRUCTIONS, woken::countDown) + " " + sum.get());
    }
}
