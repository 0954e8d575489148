import org.mozilla.javascript.Context;

/** Runs one kernel several times, and prints its result and its best time in nanoseconds. */
public final class Kernels {
    private static final String SCRIPT = """
        function fib(n) { return n < 2 ? n : fib(n - 1) + fib(n - 2); }
        var counts = {};
        for (var i = 0; i < 20000; i++) counts['k' + i % 100] = i;
        fib(23) + counts.k7;
        """;

    private record Tree(Tree left, Tree right) {
        static Tree of(int depth) {
            return depth == 0 ? new Tree(null, null) : new Tree(of(depth - 1), of(depth - 1));
        }

        int size() {
            return left == null ? 1 : 1 + left.size() + right.size();
        }
    }

    private Kernels() { }

    public static void main(String[] arguments) {
        long best = Long.MAX_VALUE;
        long result = 0;
        for (int round = Integer.parseInt(arguments[1]); round > 0; round--) {
            long start = System.nanoTime();
            result = switch (arguments[0]) {
                case "sieve" -> sieve(200_000, 40);
                case "matrix" -> matrix(300);
                case "calls" -> fibonacci(34);
                case "allocation" -> trees(1000);
                case "rhino" -> script();
                default -> 0;
            };
            best = Math.min(best, System.nanoTime() - start);
        }
        System.out.println(result + " " + best);
    }

    private static long sieve(int size, int times) {
        long primes = 0;
        for (int time = 0; time < times; time++) {
            boolean[] composite = new boolean[size];
            for (int i = 2; i < size; i++) {
                if (!composite[i]) {
                    primes++;
                    for (int j = 2 * i; j < size; j += i) {
                        composite[j] = true;
                    }
                }
            }
        }
        return primes;
    }

    private static long matrix(int size) {
        double[][] a = new double[size][size];
        for (int i = 0; i < size * size; i++) {
            a[i / size][i % size] = i % 7;
        }
        double total = 0;
        for (int i = 0; i < size; i++) {
            for (int j = 0; j < size; j++) {
                for (int k = 0; k < size; k++) {
                    total += a[i][k] * a[k][j];
                }
            }
        }
        return (long) total;
    }

    private static long fibonacci(int n) {
        return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2);
    }

    private static long trees(int count) {
        long nodes = 0;
        for (int i = 0; i < count; i++) {
            nodes += Tree.of(10).size();
        }
        return nodes;
    }

    private static long script() {
        try (Context context = Context.enter()) {
            context.setOptimizationLevel(-1);
            return (long) Context.toNumber(
                context.evaluateString(context.initSafeStandardObjects(), SCRIPT, "js", 1, null));
        }
    }
}
