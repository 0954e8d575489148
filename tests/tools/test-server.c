/* The worlds paper's server.
 *
 * One thread runs a test case again and again, each time in a new context, while others keep
 * serving the real file that the case changes. It prints each run's result, then what was served.
 */
#include <err.h>
#include <mapbox.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

enum { RUNS = 20, SERVERS = 2, REQUESTS_MAX = 10000000 };

static atomic_bool testing = 1;
static atomic_int served, wrong;

static long read_number(const char *path)
{
    char text[32] = "-1";
    FILE *file = fopen(path, "r");
    if (file != NULL && (fgets(text, sizeof text, file) == NULL || fclose(file) != 0))
        return -2;
    return strtol(text, NULL, 10);
}

static void write_number(const char *path, long number)
{
    FILE *file = fopen(path, "w");
    if (file == NULL || fprintf(file, "%ld\n", number) < 0 || fclose(file) != 0)
        err(1, "%s", path);
}

static void *serve(void *log)
{
    for (int i = 1; testing && i < REQUESTS_MAX; i++) {
        wrong += read_number("stock") != 10 || access("orders", F_OK) == 0;
        write_number(log, i);
        served++;
    }
    return NULL;
}

/* This part of the case runs in a thread of its own. */
static void *place_order(void *unused)
{
    if (mkdir("orders", 0777) < 0)
        err(1, "orders");
    write_number("orders/1", 3);
    write_number("stock", read_number("stock") - 3);
    return unused;
}

int main(void)
{
    static char logs[SERVERS][8] = {"log0", "log1"};
    pthread_t servers[SERVERS], clerk;
    for (int i = 0; i < SERVERS; i++)
        pthread_create(&servers[i], NULL, serve, logs[i]);
    for (int run = 0; run < RUNS; run++) {
        int context = mapbox_context_create(MAPBOX_SIMULATE);
        if (context < 0 || mapbox_context_enter(context) < 0)
            err(1, "context");
        pthread_create(&clerk, NULL, place_order, NULL);
        pthread_join(clerk, NULL);
        for (int before = served, i = 0; served < before + 2 * SERVERS && i < REQUESTS_MAX; i++)
            usleep(100);
        printf("stock %ld, order %ld\n", read_number("stock"), read_number("orders/1"));
        if (mapbox_context_leave() < 0 || mapbox_context_destroy(context) < 0)
            err(1, "context");
    }
    testing = 0;
    for (int i = 0; i < SERVERS; i++)
        pthread_join(servers[i], NULL);
    printf("%d wrong, all logged: %d\n", wrong,
           read_number(logs[0]) + read_number(logs[1]) == served);
    return 0;
}
