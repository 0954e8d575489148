package mapbox.meter;

/** A run was stopped because it needed more than its budget. */
public final class ResourceLimitException extends RuntimeException {
    private static final long serialVersionUID = 1;

    private final Resource resource;
    private final long instructions;

    /** Describes a run that lacked the resource after so many instructions. */
    public ResourceLimitException(Resource resource, long limit, long instructions) {
        super("the run needed more than " + limit
              + (resource == Resource.MEMORY ? " bytes of memory" : " instructions"));
        this.resource = resource;
        this.instructions = instructions;
    }

    /** The budget that ran out. */
    public Resource resource() {
        return resource;
    }

    /** The instructions that the run had executed. */
    public long instructions() {
        return instructions;
    }
}
