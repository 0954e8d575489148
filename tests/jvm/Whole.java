import java.io.File;
import java.io.FileOutputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;

/** A whole program for mapbox run. The arguments are how it ends, and how much it does first. */
public final class Whole {
    private static long sum;

    private Whole() { }

    public static void main(String[] arguments) throws Exception {
        int amount = Integer.parseInt(arguments[1]);
        switch (arguments[0]) {
            case "hook" -> Runtime.getRuntime().addShutdownHook(new Thread(() -> work(amount)));
            case "thread" -> new Thread(() -> work(amount)).start();
            case "array" -> System.out.println(new byte[amount].length);
            case "list" -> System.out.println(filledByTheJdk(amount).size());
            case "future" -> CompletableFuture.supplyAsync(() -> filledByTheJdk(amount)).get();
            case "deep" -> System.out.println(descend(amount));
            case "order" -> System.out.println(List.of(Set.of(1, 2), Set.copyOf(numbers(amount)),
                                                       Map.of(1, 1, 2, 2, 3, 3, 4, 4, 5, 5)));
            case "heap" -> System.out.println(Runtime.getRuntime().maxMemory() >> 20);
            case "read" -> Files.readAllBytes(new File(arguments[2]).toPath());
            case "pry" -> pry();
            default -> work(amount);
        }
        switch (arguments[0]) {
            case "exit" -> System.exit(3);
            case "halt" -> Runtime.getRuntime().halt(4);
            case "throw" -> throw new IllegalStateException("as asked");
            default -> { }
        }
    }

    /** Each turn is 10 instructions: 3 to test, 5 to add and 2 to go round. */
    private static void work(int turns) {
        for (int i = 0; i < turns; i++) {
            sum += i;
        }
        System.out.println(sum);
    }

    private static int descend(int depth) {
        return depth == 0 ? 0 : descend(depth - 1) + 1;
    }

    private static List<Integer> numbers(int count) {
        return IntStream.range(0, count).boxed().toList();
    }

    private static List<String> filledByTheJdk(int kibibytes) {
        List<String> list = new ArrayList<>();
        while (list.size() < kibibytes) {
            list.add("x".repeat(1024));
        }
        return list;
    }

    private static void pry() throws IOException {
        for (File descriptor : new File("/proc/self/fd").listFiles()) {
            if (Files.isSymbolicLink(descriptor.toPath())) {
                System.out.println(Files.readSymbolicLink(descriptor.toPath()));
            }
        }
        attempt("file", () -> new FileOutputStream("/tmp/file"));
        attempt("memory", () -> new FileOutputStream("/proc/self/mem"));
        attempt("process", () -> new ProcessBuilder("/usr/bin/true").start());
    }

    private static void attempt(String name, Callable<?> deed) {
        try {
            deed.call();
            System.out.println(name + ": done");
        } catch (Exception failure) {
            System.out.println(name + ": " + failure.getClass().getSimpleName());
        }
    }
}
