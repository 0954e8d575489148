import org.mozilla.javascript.Context;

/** JavaScript under Rhino, which interprets it at level -1 and makes classes of it at 9. */
final class Scripts {
    private static final String HONEST = """
        function fib(n) { return n < 2 ? n : fib(n - 1) + fib(n - 2); }
        function* squares() { for (let i = 1; i < 4; i++) yield i * i; }
        var seen = [];
        try { null.x; } catch (e) { seen.push(e.name); } finally { seen.push(fib(15)); }
        for (var square of squares()) seen.push(square);
        JSON.stringify(seen.concat('a-b'.replace(/-/, '+')));
        """;
    private static final long INSTRUCTIONS = 5_000_000;

    private Scripts() { }

    static void all() {
        for (int level : new int[] {-1, 9}) {
            // A run that is stopped executes no finally block, so the context is the host's.
            Context context = Context.enter();
            context.setOptimizationLevel(level);
            context.setLanguageVersion(Context.VERSION_ES6);
            String name = level < 0 ? "interpreted " : "compiled ";
            Host.check(name + "script", Host.MEMORY, Host.PLENTY, () ->
                Host.say(name + "result", evaluate(HONEST)));
            check(name + "loop", INSTRUCTIONS, "for (var i = 0; i < 1e10; i++);");
            check(name + "catch loop", INSTRUCTIONS, """
                for (var i = 0; i < 1e5; i++)
                    try { for (var j = 0; j < 1e5; j++); } catch (e) {} finally { continue; }
                """);
            check(name + "allocation", Host.PLENTY,
                  "var all = []; for (var i = 0; i < 1e6; i++) all.push([i, i]);");
            Context.exit();
        }
    }

    private static void check(String name, long instructions, String script) {
        Host.check(name, Host.MEMORY, instructions, () -> evaluate(script));
    }

    private static String evaluate(String script) {
        Context context = Context.getCurrentContext();
        return Context.toString(
            context.evaluateString(context.initSafeStandardObjects(), script, "script", 1, null));
    }
}
