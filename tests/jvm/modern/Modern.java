/** Host, and then what Java 21 and 25 add. */
public final class Modern {
    private Modern() { }

    public static void main(String[] arguments) throws Exception {
        // These come first, so that a run is what makes the JDK start its shared threads.
        VirtualThreads.all();
        Foreign.all();
        Host.main(arguments);
    }
}
