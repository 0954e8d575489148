package mapbox.meter.count;

import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.channels.FileChannel;
import jdk.internal.access.JavaIOFileDescriptorAccess;
import jdk.internal.access.SharedSecrets;
import mapbox.meter.Resource;

/**
 * A whole program under mapbox run, and the counter page (lib/protocol/counter_page.h) that tells
 * its count.
 */
public final class Program {
    private static final int LIMIT_STATUS = 124;
    private static final long COUNTED = 1;
    private static final long OUT_OF_INSTRUCTIONS = 2;
    private static final long OUT_OF_MEMORY = 3;

    private static ByteBuffer page;
    private static Account account;

    private Program() { }

    /**
     * Opens the program's account. The options are the counter page's descriptor and the two
     * budgets.
     */
    public static Account open(String options) throws IOException {
        String[] words = options.split(",");
        try {
            account = new Account(null, Long.parseLong(words[1]), Long.parseLong(words[2]));
            page = map(Integer.parseInt(words[0]));
        } catch (NumberFormatException | IndexOutOfBoundsException failure) {
            throw new IllegalStateException("the agent's options are for mapbox run; give it none",
                                            failure);
        }
        return account;
    }

    /** Java cannot adopt a descriptor for both reading and writing, so a file is lent this one. */
    private static ByteBuffer map(int descriptor) throws IOException {
        JavaIOFileDescriptorAccess access = SharedSecrets.getJavaIOFileDescriptorAccess();
        try (RandomAccessFile file = new RandomAccessFile("/dev/null", "rw")) {
            access.close(file.getFD());
            access.set(file.getFD(), descriptor);
            return file.getChannel().map(FileChannel.MapMode.READ_WRITE, 0, 2 * Long.BYTES)
                .order(ByteOrder.nativeOrder());
        }
    }

    /** Writes the count as it stands, if this JVM is such a program. */
    public static void record() {
        if (account == null) {
            return;
        }
        synchronized (page) {
            Resource lacked = account.lacked();
            page.putLong(0, Runs.executed(account));
            page.putLong(Long.BYTES, lacked == null ? COUNTED
                           : lacked == Resource.MEMORY ? OUT_OF_MEMORY : OUT_OF_INSTRUCTIONS);
        }
    }

    /** Has the program spent a budget, so that the JVM is about to halt? */
    public static boolean isExhausted() {
        return account != null && account.isOver();
    }

    /** A thread has died of a full heap. A limit on memory is what sets the heap's size. */
    public static void heapIsFull() {
        if (account != null && account.grain != 0) {
            Runs.end(account, Resource.MEMORY);
        }
    }

    static void exhausted() {
        Runtime.getRuntime().halt(LIMIT_STATUS);
    }
}
