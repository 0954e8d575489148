import java.lang.reflect.Array;
import java.util.LinkedList;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import mapbox.meter.Meter;

/** Each kind of allocation, within 4 MiB and beyond it. */
final class Memory {
    private static final RuntimeException REFUSAL = new IllegalArgumentException();

    private Memory() { }

    private static final class Link implements Cloneable {
        private Link next;

        Link(Link next, long weight) {
            if (weight < 0) {
                throw REFUSAL;
            }
            this.next = next;
        }

        Link(int depth) {
            this(new Link(depth > 0 ? new Link(depth - 1) : null, 1), depth % 2 == 0 ? 1 : 2);
        }

        Link grown() throws CloneNotSupportedException {
            Link copy = (Link) super.clone();
            copy.next = this;
            return copy;
        }
    }

    static void all() {
        both("array", n -> Host.kept = new long[n]);
        both("references", n -> Host.kept = new Object[2 * n]);
        both("arrays", n -> Host.kept = new double[n / 1000][1000]);
        both("newInstance", n -> Host.kept = Array.newInstance(long.class, n));
        both("newInstances", n -> Host.kept = Array.newInstance(long.class, 10, n / 10));
        both("array clone", n -> {
            long[] sheep = new long[n / 2];
            Host.kept = sheep;
            Host.kept = sheep.clone();
        });
        both("objects", n -> chain(n / 2, 1));
        both("objects among garbage", n -> chain(n / 2, 4));
        both("objects of many runs", n -> {
            Runnable some = () -> {
                for (int i = 0; i < 20; i++) {
                    Host.kept = new Link((Link) Host.kept, 1);
                }
            };
            for (int i = 0; i < n / 40; i++) {
                Meter.run(some, Long.MAX_VALUE, Long.MAX_VALUE);
            }
        });
        both("object clone", n -> {
            Link link = new Link(3);
            for (int i = 0; i < n / 2; i++) {
                link = link.grown();
                Host.kept = link;
            }
        });
        both("constructor reference", n -> {
            Supplier<Object> maker = Object::new;
            Object[] all = new Object[n * 2 / 5];
            Host.kept = all;
            for (int i = 0; i < all.length; i++) {
                all[i] = maker.get();
            }
        });
        check("enormous arrays", () -> Host.kept = new long[1 << 30][1 << 30][1 << 30]);
        check("negative array", () -> Host.kept = new long[10][-1]);
        check("negative rows", () -> Host.kept = new long[1 << 22][-1]);
        check("large garbage", () -> {
            for (int i = 0; i < 5; i++) {
                (new int[30][20_000])[0][0] = i;
            }
        });
        Host.check("failing constructors", 16 << 10, Host.PLENTY, () -> failing(5000));
        for (int length : new int[] {1000, 1 << 30}) {
            check("future's string of " + length, () ->
                CompletableFuture.supplyAsync(() -> "x".repeat(length), Runnable::run).get());
        }
        check("GC-pass", () -> lists(false));
        check("GC-fail", () -> lists(true));
    }

    private interface Sized {
        void make(int words) throws Exception;
    }

    private static void check(String name, Host.Code code) {
        Host.check(name, Host.MEMORY, Host.PLENTY, code);
    }

    private static void both(String name, Sized code) {
        check("small " + name, () -> code.make(440_000));
        check("large " + name, () -> code.make(600_000));
    }

    private static void chain(int length, int keepOneIn) {
        Link chain = null;
        for (int i = 0; i < length * keepOneIn; i++) {
            Link link = new Link(chain, 1);
            Host.kept = link;
            chain = i % keepOneIn == 0 ? link : chain;
        }
    }

    private static void failing(int times) {
        for (int i = 0; i < times; i++) {
            try {
                Host.kept = new Link(null, -1);
            } catch (IllegalArgumentException expected) {
                continue;
            }
        }
    }

    private static void lists(boolean linked) {
        LinkedList<Object> list = new LinkedList<>();
        for (int i = 0; i < 1_000_000; i++) {
            LinkedList<Object> previous = list;
            list = new LinkedList<>();
            if (linked) {
                list.add(previous);
            }
        }
    }
}
