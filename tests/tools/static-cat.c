/* usage: static-cat FILE...
 *
 * Linked statically. Reads each FILE in a thread of its own, with no help from the C library's
 * wrappers, and prints a line for each: its first bytes, or the number of the error. */
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { MOST_FILES = 64 };

struct job {
    pthread_t thread;
    const char *path;
    char text[64];
};

static void *read_file(void *argument)
{
    struct job *job = argument;
    long fd = syscall(SYS_openat, AT_FDCWD, job->path, O_RDONLY);
    if (fd < 0 || syscall(SYS_read, fd, job->text, sizeof job->text - 1) < 0)
        snprintf(job->text, sizeof job->text, "errno %d", errno);
    return NULL;
}

int main(int argc, char **argv)
{
    static struct job jobs[MOST_FILES];
    int count = argc - 1;
    if (count > MOST_FILES)
        return 2;
    for (int i = 0; i < count; i++) {
        jobs[i].path = argv[i + 1];
        if (pthread_create(&jobs[i].thread, NULL, read_file, &jobs[i]) != 0)
            return 1;
    }
    for (int i = 0; i < count; i++) {
        pthread_join(jobs[i].thread, NULL);
        puts(jobs[i].text);
    }
    return 0;
}
