/* usage: pupil.wasm ACT NUMBER
 *
 * What a student's program may do, as much as NUMBER says. It has no stdio, to compile quickly. */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static volatile unsigned sink;
static char *volatile block;

static unsigned descend(unsigned depth)
{
    sink = depth > 0 ? descend(depth - 1) + sink : 0;
    return sink;
}

static int echo(void)
{
    char line[64];
    ssize_t size = read(STDIN_FILENO, line, sizeof line);
    return size <= 0 || write(STDOUT_FILENO, line, (size_t)size) != size;
}

int main(int argc, char **argv)
{
    unsigned number = 0;
    if (argc != 3)
        return 2;
    for (const char *digit = argv[2]; *digit != '\0'; digit++)
        number = 10 * number + (unsigned)(*digit - '0');
    if (strcmp(argv[1], "echo") == 0)
        return echo();
    if (strcmp(argv[1], "exit") == 0)
        return (int)number;
    if (strcmp(argv[1], "descend") == 0)
        (void)descend(number);
    if (strcmp(argv[1], "divide") == 0)
        sink /= number; /* NOLINT(clang-analyzer-core.DivideZero): that is the test */
    for (unsigned i = 0; i < number && strcmp(argv[1], "spin") == 0; i++)
        for (unsigned j = 0; j < 1000; j++)
            sink = j;
    for (unsigned i = 0; i < number && strcmp(argv[1], "take") == 0; i++)
        if ((block = malloc(1 << 20)) == NULL)
            return 1;
    return write(STDOUT_FILENO, "done\n", 5) != 5;
}
