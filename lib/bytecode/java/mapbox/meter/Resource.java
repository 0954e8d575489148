package mapbox.meter;

/** What a run has a budget of. */
public enum Resource {
    INSTRUCTIONS,
    MEMORY
}
