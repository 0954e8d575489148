package mapbox.meter.count;

import java.lang.ref.PhantomReference;
import mapbox.meter.Resource;

/** The objects that are watched, so that bytes can be given back once they are collected. */
final class Samples {
    private static final int FIRST_SWEEP = 1024;

    private Sample first;
    private int count;
    private int sweepAt = FIRST_SWEEP;

    private static final class Sample extends PhantomReference<Object> {
        private final Account account;
        private final long bytes;
        private Sample next;

        Sample(Object object, Account account, long bytes) {
            super(object, null);
            this.account = account;
            this.bytes = bytes;
        }
    }

    synchronized void add(Object object, Account account, long bytes) {
        Sample sample = new Sample(object, account, bytes);
        sample.next = first;
        first = sample;
        if (++count >= sweepAt) {
            sweep();
        }
    }

    synchronized void sweep() {
        Sample kept = null;
        for (Sample sample = first; sample != null; sample = sample.next) {
            if (!sample.refersTo(null)) {
                kept = sample;
                continue;
            }
            if (kept == null) {
                first = sample.next;
            } else {
                kept.next = sample.next;
            }
            count--;
            sample.account.giveBack(Resource.MEMORY, sample.bytes);
        }
        sweepAt = Math.max(FIRST_SWEEP, 2 * count);
    }
}
