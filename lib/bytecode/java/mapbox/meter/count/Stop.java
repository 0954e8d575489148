package mapbox.meter.count;

/**
 * Unwinds a thread whose run is over. Catching it is no use: the handler's first block is charged
 * too, and throws it again.
 */
public final class Stop extends Error {
    static final Stop INSTANCE = new Stop();
    private static final long serialVersionUID = 1;

    private Stop() {
        super("the run is over", null, false, false);
    }
}
