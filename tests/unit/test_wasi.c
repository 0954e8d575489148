/* The WASI host, called as a module would call it. The memory is a heap block of its own, so the
 * sanitizers see any access past it. */
#include "support.h"

#include "base/fd.h"
#include "base/text.h"
#include "bytecode/wasm/host/abi.h"
#include "bytecode/wasm/host/wasi.h"

#include <fcntl.h>
#include <ftw.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/socket.h>

/* WASI's own numbers, so that the host's table of them is tested too. */
enum { ACCES = 2, BADF = 8, FAULT = 21, INVAL = 28, LOOP = 32, MFILE = 33, NAMETOOLONG = 37 };
enum { ISDIR = 31, NOENT = 44, NOTSUP = 58, NOTCAPABLE = 76 };

enum { SIZE = 65536, OUT = 64, SPANS = 256, DATA = 512, TEXTS = 16384 };
enum { HERE = 3, PROC, MISSING, FIRST_FREE };
enum { READ_WRITE = WASI_MAY_READ | WASI_MAY_WRITE };

static struct mb_wasi *wasi;
static uint8_t *memory;
static uint64_t next_text;
static char *directory;
static int peer = -1; /* the other end of descriptor 0 */

static uint32_t call(const char *name, const uint64_t *arguments)
{
    const struct mb_wasi_function *function = mb_wasi_find(name);
    assert_non_null(function);
    return mb_wasi_call(wasi, function, memory, SIZE, arguments);
}
#define CALL(name, ...) call(#name, (const uint64_t[9]){__VA_ARGS__})
#define EXPECT(error, name, ...) assert_int_equal(CALL(name, __VA_ARGS__), error)

static uint64_t place(const void *bytes, size_t size)
{
    memcpy(memory + next_text, bytes, size);
    next_text += size;
    return next_text - size;
}
#define TEXT(text) place(text, strlen(text)), strlen(text)

static uint32_t word_at(uint64_t at)
{
    uint32_t word;
    memcpy(&word, memory + at, sizeof word);
    return word;
}

static void set_span(uint32_t at, uint32_t length)
{
    memcpy(memory + SPANS, (uint32_t[]){at, length}, 2 * sizeof at);
}

static uint32_t try_open(uint32_t from, const char *path, unsigned oflags, uint64_t rights)
{
    next_text = TEXTS;
    return CALL(path_open, from, WASI_FOLLOW, TEXT(path), oflags, rights, 0, 0, OUT);
}

static uint32_t opened(const char *path, unsigned oflags, uint64_t rights)
{
    assert_int_equal(try_open(HERE, path, oflags, rights), 0);
    return word_at(OUT);
}

static int start(void **state)
{
    static const char *const arguments[] = {"program", "", NULL}, *const variables[] = {"A=b",
                                                                                        NULL};
    static const char *const offered[] = {".", "/proc/self", "missing", NULL};
    static MB_LIST(struct mb_wasi *) hosts; /* a host lasts as long as its process */
    int pair[2];
    (void)state;
    directory = mkdtemp(mb_arena_copy(&test_arena, "/tmp/wasi-test-XXXXXX"));
    if (directory == NULL || chdir(directory) < 0 || symlink("file", "link") < 0 ||
        socketpair(AF_UNIX, SOCK_DGRAM, 0, pair) < 0 || dup2(pair[0], 0) < 0)
        return -1;
    close(pair[0]);
    mb_fd_replace(&peer, pair[1]);
    wasi = mb_wasi_new(&(struct mb_wasi_setup){arguments, variables, offered});
    MB_PUSH(&test_arena, &hosts, wasi);
    memory = mb_heap_alloc(SIZE, 1);
    set_span(DATA, 4);
    return opened("file", WASI_O_CREAT, READ_WRITE) == FIRST_FREE ? 0 : -1;
}

static int remove_one(const char *path, const struct stat *status, int type, struct FTW *where)
{
    (void)status, (void)type, (void)where;
    return remove(path);
}

static int finish(void **state)
{
    (void)state;
    for (uint32_t number = HERE; number < 8192; number++)
        CALL(fd_close, number);
    free(memory);
    return nftw(directory, remove_one, 8, FTW_DEPTH | FTW_PHYS);
}

/* A call that works if `size` bytes, which are `content` or zero, lie where its argument POINTER
 * points. */
struct use {
    const char *name;
    uint64_t arguments[9];
    uint32_t size;
    const char *content;
};
#define POINTER UINT64_MAX

static uint32_t use_at(const struct use *use, uint64_t at)
{
    uint64_t arguments[9];
    for (size_t i = 0; i < MB_COUNT(arguments); i++)
        arguments[i] = use->arguments[i] == POINTER ? at : use->arguments[i];
    return call(use->name, arguments);
}

static void every_pointer_may_reach_the_end_and_no_further(void **state)
{
    (void)state;
    const uint64_t file = FIRST_FREE, name = place("file", 4), link = place("link", 4);
    const uint64_t new = place("made", 4), zeroes = SIZE / 2;
    const struct use uses[] = {
        {"args_get", {POINTER, DATA}, 8},
        {"args_get", {DATA, POINTER}, 9},
        {"args_sizes_get", {POINTER, OUT}, 4},
        {"args_sizes_get", {OUT, POINTER}, 4},
        {"environ_get", {POINTER, DATA}, 4},
        {"environ_get", {DATA, POINTER}, 4},
        {"environ_sizes_get", {POINTER, OUT}, 4},
        {"environ_sizes_get", {OUT, POINTER}, 4},
        {"clock_res_get", {WASI_MONOTONIC, POINTER}, 8},
        {"clock_time_get", {WASI_THREAD_TIME, 0, POINTER}, 8},
        {"random_get", {POINTER, 5000}, 5000},
        {"fd_fdstat_get", {file, POINTER}, 24},
        {"fd_filestat_get", {file, POINTER}, 64},
        {"fd_prestat_get", {HERE, POINTER}, 8},
        {"fd_prestat_dir_name", {PROC, POINTER, 10}, 10},
        {"fd_write", {file, POINTER, 2, OUT}, 16},
        {"fd_write", {file, SPANS, 1, POINTER}, 4},
        {"fd_pwrite", {file, POINTER, 2, 0, OUT}, 16},
        {"fd_pwrite", {file, SPANS, 1, 0, POINTER}, 4},
        {"fd_read", {file, POINTER, 2, OUT}, 16},
        {"fd_read", {file, SPANS, 1, POINTER}, 4},
        {"fd_pread", {file, POINTER, 2, 0, OUT}, 16},
        {"fd_pread", {file, SPANS, 1, 0, POINTER}, 4},
        {"fd_seek", {file, 0, 2, POINTER}, 8},
        {"fd_tell", {file, POINTER}, 8},
        {"fd_readdir", {HERE, POINTER, 30, 0, OUT}, 30},
        {"fd_readdir", {HERE, DATA, 30, 0, POINTER}, 4},
        {"path_create_directory", {HERE, POINTER, 4}, 4, "made"},
        {"path_remove_directory", {HERE, POINTER, 4}, 4, "made"},
        {"path_filestat_get", {HERE, 0, POINTER, 4, OUT}, 4, "file"},
        {"path_filestat_get", {HERE, 0, name, 4, POINTER}, 64},
        {"path_filestat_set_times", {HERE, 0, POINTER, 4, 0, 0, WASI_TIME_NOW}, 4, "file"},
        {"path_link", {HERE, 0, POINTER, 4, HERE, new, 4}, 4, "file"},
        {"path_link", {HERE, 0, name, 4, HERE, POINTER, 4}, 4, "twin"},
        {"path_rename", {HERE, new, 4, HERE, POINTER, 5}, 5, "moved"},
        {"path_rename", {HERE, POINTER, 5, HERE, new, 4}, 5, "moved"},
        {"path_unlink_file", {HERE, POINTER, 4}, 4, "made"},
        {"path_symlink", {POINTER, 4, HERE, new, 4}, 4, "file"},
        {"path_symlink", {name, 4, HERE, POINTER, 5}, 5, "other"},
        {"path_open", {HERE, 0, POINTER, 4, 0, READ_WRITE, 0, 0, OUT}, 4, "file"},
        {"path_open", {HERE, 0, new, 3, WASI_O_CREAT | WASI_O_EXCL, 0, 0, 0, POINTER}, 4},
        {"path_readlink", {HERE, POINTER, 4, DATA, 9, OUT}, 4, "link"},
        {"path_readlink", {HERE, link, 4, POINTER, 3, OUT}, 3},
        {"path_readlink", {HERE, link, 4, DATA, 9, POINTER}, 4},
        {"poll_oneoff", {POINTER, DATA, 2, OUT}, 96},
        {"poll_oneoff", {zeroes, POINTER, 2, OUT}, 64},
        {"poll_oneoff", {zeroes, DATA, 2, POINTER}, 4},
        {"sock_send", {0, POINTER, 2, 0, OUT}, 16},
        {"sock_send", {0, SPANS, 1, 0, POINTER}, 4},
        {"sock_recv", {0, POINTER, 2, 1, OUT, OUT}, 16},
        {"sock_recv", {0, SPANS, 1, 1, POINTER, OUT}, 4},
        {"sock_recv", {0, SPANS, 1, 1, OUT, POINTER}, 2},
    };
    assert_int_equal(write(peer, "data", 4), 4);
    for (const struct use *use = uses; use < uses + MB_COUNT(uses); use++) {
        uint64_t last = SIZE - use->size;
        const uint64_t bad[] = {last + 1, SIZE, UINT32_MAX - use->size + 1, UINT32_MAX};
        for (size_t i = 0; i < MB_COUNT(bad); i++) {
            memset(memory + last, 0, use->size);
            if (use_at(use, bad[i]) != FAULT)
                fail_msg("row %td, %s, at %#lx", use - uses, use->name, bad[i]);
        }
        memset(memory + last, 0, use->size);
        if (use->content != NULL)
            memcpy(memory + last, use->content, use->size);
        if (use_at(use, last) != 0)
            fail_msg("row %td, %s, at the end", use - uses, use->name);
    }
}

static void spans_stay_inside_and_are_counted(void **state)
{
    (void)state;
    const uint32_t bad[][2] = {{SIZE - 3, 4}, {SIZE + 1, 0}, {1, UINT32_MAX}, {UINT32_MAX, 2}};
    for (size_t i = 0; i < MB_COUNT(bad); i++) {
        set_span(bad[i][0], bad[i][1]);
        EXPECT(FAULT, fd_write, FIRST_FREE, SPANS, 1, OUT);
        EXPECT(FAULT, fd_pread, FIRST_FREE, SPANS, 1, 0, OUT);
        EXPECT(FAULT, sock_send, 0, SPANS, 1, 0, OUT);
    }
    set_span(SIZE - 4, 4);
    EXPECT(FAULT, fd_write, FIRST_FREE, SPANS, 1, SIZE);
    EXPECT(0, fd_write, FIRST_FREE, SPANS, 1, OUT);
    EXPECT(0, fd_tell, FIRST_FREE, OUT);
    assert_int_equal(word_at(OUT), 4); /* none of the failed calls wrote */
    EXPECT(0, fd_write, FIRST_FREE, SIZE / 2, 1024, OUT);
    EXPECT(INVAL, fd_write, FIRST_FREE, SIZE / 2, 1025, OUT);
    EXPECT(INVAL, fd_pwrite, FIRST_FREE, SPANS, 1, UINT64_MAX, OUT);
}

static void a_module_may_have_no_memory(void **state)
{
    (void)state;
    const uint64_t nothing[4] = {0}, one_byte[] = {0, 1}, write[4] = {FIRST_FREE};
    assert_int_equal(mb_wasi_call(wasi, mb_wasi_find("random_get"), NULL, 0, nothing), 0);
    assert_int_equal(mb_wasi_call(wasi, mb_wasi_find("random_get"), NULL, 0, one_byte), FAULT);
    assert_int_equal(mb_wasi_call(wasi, mb_wasi_find("fd_write"), NULL, 0, write), FAULT);
    assert_string_equal(mb_wasi_signature(mb_wasi_find("fd_seek")), "ilii:i");
    assert_null(mb_wasi_find("fd_see"));
}

static void a_path_stays_in_its_directory(void **state)
{
    (void)state;
    EXPECT(0, path_create_directory, HERE, TEXT("..."));
    const char *outside = mb_arena_format(&test_arena, "../%s/file", strrchr(directory, '/') + 1);
    const char *const inside[] = {".", "./file", ".../../file", "...//.//..", "link"};
    const char *const escaping[] = {"..", "./..", ".//../", ".../../..", directory, outside};
    for (size_t i = 0; i < MB_COUNT(inside); i++)
        assert_int_equal(try_open(HERE, inside[i], 0, WASI_MAY_READ), 0);
    for (size_t i = 0; i < MB_COUNT(escaping); i++)
        assert_int_equal(try_open(HERE, escaping[i], 0, WASI_MAY_READ), NOTCAPABLE);
    EXPECT(NOTCAPABLE, path_rename, HERE, TEXT("file"), HERE, TEXT(outside));
    EXPECT(NOTCAPABLE, path_link, HERE, 0, TEXT(outside), HERE, TEXT("twin"));
    EXPECT(NOTCAPABLE, path_symlink, TEXT("/"), HERE, TEXT("other"));
    EXPECT(NOTCAPABLE, path_symlink, TEXT(directory), HERE, TEXT("other"));
    EXPECT(0, path_symlink, TEXT("../file"), HERE, TEXT("other"));
    EXPECT(LOOP, path_open, HERE, 0, TEXT("link"), 0, 0, 0, 0, OUT);
    assert_int_equal(try_open(HERE, "", 0, WASI_MAY_READ), NOENT);

    memset(memory + TEXTS, '/', PATH_MAX);
    memory[TEXTS] = '.';
    EXPECT(0, path_filestat_get, HERE, 0, TEXTS, PATH_MAX - 1, OUT);
    EXPECT(NAMETOOLONG, path_filestat_get, HERE, 0, TEXTS, PATH_MAX, OUT);
}

static void a_nul_makes_any_path_invalid(void **state)
{
    (void)state;
    const uint64_t bad = place("file\0x", 6), new = place("made", 4);
    for (uint64_t length = 5; length <= 6; length++) {
        EXPECT(INVAL, path_open, HERE, 0, bad, length, 0, 0, 0, 0, OUT);
        EXPECT(INVAL, path_create_directory, HERE, bad, length);
        EXPECT(INVAL, path_remove_directory, HERE, bad, length);
        EXPECT(INVAL, path_unlink_file, HERE, bad, length);
        EXPECT(INVAL, path_filestat_get, HERE, 0, bad, length, OUT);
        EXPECT(INVAL, path_filestat_set_times, HERE, 0, bad, length, 0, 0, WASI_TIME_NOW);
        EXPECT(INVAL, path_readlink, HERE, bad, length, DATA, 9, OUT);
        EXPECT(INVAL, path_rename, HERE, bad, length, HERE, new, 4);
        EXPECT(INVAL, path_rename, HERE, bad, 4, HERE, bad, length);
        EXPECT(INVAL, path_link, HERE, 0, bad, length, HERE, new, 4);
        EXPECT(INVAL, path_link, HERE, 0, bad, 4, HERE, bad, length);
        EXPECT(INVAL, path_symlink, bad, length, HERE, new, 4);
        EXPECT(INVAL, path_symlink, new, 4, HERE, bad, length);
    }
    EXPECT(0, path_unlink_file, HERE, bad, 4);
}

static void a_directory_has_no_contents(void **state)
{
    (void)state;
    const uint32_t numbers[] = {FIRST_FREE, HERE, opened(".", 0, WASI_MAY_READ),
                                opened(".", WASI_O_DIRECTORY, WASI_MAY_SEEK | WASI_MAY_LIST)};
    for (size_t i = 0; i < MB_COUNT(numbers); i++) {
        uint32_t number = numbers[i], error = number == FIRST_FREE ? 0 : ISDIR;
        EXPECT(error, fd_seek, number, 0, 0, OUT);
        EXPECT(error, fd_tell, number, OUT);
        EXPECT(error, fd_read, number, SPANS, 1, OUT);
        EXPECT(error, fd_pread, number, SPANS, 1, 0, OUT);
        EXPECT(error, fd_write, number, SPANS, 1, OUT);
        EXPECT(error, fd_pwrite, number, SPANS, 1, 0, OUT);
        EXPECT(error, fd_advise, number, 0, 0, 0);
        EXPECT(error, fd_allocate, number, 0, 1);
        EXPECT(error, fd_filestat_set_size, number, 0);
        EXPECT(0, fd_fdstat_get, number, OUT);
        assert_int_equal(word_at(OUT + 8) & WASI_CONTENT_RIGHTS, error ? 0 : WASI_CONTENT_RIGHTS);
        assert_int_equal(word_at(OUT + 16), WASI_ALL_RIGHTS);
        if (error != 0)
            EXPECT(0, fd_readdir, number, DATA, 100, 0, OUT);
    }
}

static void nothing_in_procfs_opens(void **state)
{
    (void)state;
    assert_int_equal(symlink("/", "root"), 0);
    assert_int_equal(symlink("/proc/self/mem", "memory"), 0);
    assert_int_equal(try_open(HERE, "root/dev/null", 0, READ_WRITE), 0);
    assert_int_equal(try_open(HERE, "memory", 0, READ_WRITE), ACCES);
    assert_int_equal(try_open(HERE, "root/dev/fd/../mem", 0, READ_WRITE), ACCES);
    assert_int_equal(try_open(HERE, "root/proc", WASI_O_DIRECTORY, 0), ACCES);
    assert_int_equal(try_open(PROC, "mem", 0, READ_WRITE), ACCES);
}

static void descriptors_are_the_modules_own(void **state)
{
    (void)state;
    EXPECT(0, fd_filestat_get, FIRST_FREE, OUT);
    MB_OWNED_FD hidden = fcntl(peer, F_DUPFD, 100);
    EXPECT(BADF, fd_filestat_get, (uint64_t)hidden, OUT);
    EXPECT(BADF, fd_close, UINT32_MAX);
    EXPECT(BADF, fd_renumber, FIRST_FREE, FIRST_FREE + 1);
    EXPECT(BADF, fd_prestat_get, FIRST_FREE, OUT);
    EXPECT(NAMETOOLONG, fd_prestat_dir_name, PROC, OUT, 9);

    EXPECT(0, fd_renumber, FIRST_FREE, FIRST_FREE);
    EXPECT(0, fd_renumber, FIRST_FREE, STDERR_FILENO);
    EXPECT(BADF, fd_write, FIRST_FREE, SPANS, 1, OUT);
    EXPECT(0, fd_pwrite, STDERR_FILENO, SPANS, 1, 0, OUT);
    EXPECT(0, fd_close, STDERR_FILENO);
    assert_true(fcntl(STDERR_FILENO, F_GETFD) >= 0);
    assert_int_equal(opened("file", 0, WASI_MAY_READ), STDERR_FILENO);
    EXPECT(0, fd_read, STDERR_FILENO, SPANS, 1, OUT);
    assert_int_equal(word_at(OUT), 4);

    uint32_t error = 0;
    for (int i = 0; i < 5000 && error == 0; i++)
        error = try_open(HERE, "file", 0, WASI_MAY_READ);
    assert_int_equal(error, MFILE);
    EXPECT(0, fd_close, STDERR_FILENO);
    assert_int_equal(opened("file", 0, WASI_MAY_READ), STDERR_FILENO);
    EXPECT(0, fd_close, STDERR_FILENO);
}

static void an_offered_directory_is_opened_when_needed(void **state)
{
    (void)state;
    EXPECT(0, fd_fdstat_get, MISSING, OUT);
    assert_int_equal(memory[OUT], WASI_DIRECTORY);
    assert_int_equal(try_open(MISSING, "new", WASI_O_CREAT, READ_WRITE), NOENT);
    assert_int_equal(mkdir("missing", 0700), 0);
    assert_int_equal(try_open(MISSING, "new", WASI_O_CREAT, READ_WRITE), 0);

    struct stat status;
    EXPECT(0, fd_filestat_set_times, MISSING, 0, 7000000000, WASI_TIME_GIVEN << 2);
    EXPECT(INVAL, fd_filestat_set_times, MISSING, 0, 0, WASI_TIME_GIVEN | WASI_TIME_NOW);
    assert_int_equal(stat("missing", &status), 0);
    assert_int_equal(status.st_mtime, 7);
}

static void rights_only_shrink(void **state)
{
    (void)state;
    EXPECT(0, fd_fdstat_set_rights, FIRST_FREE, WASI_MAY_READ, 0);
    EXPECT(0, fd_read, FIRST_FREE, SPANS, 1, OUT);
    EXPECT(NOTCAPABLE, fd_write, FIRST_FREE, SPANS, 1, OUT);
    EXPECT(NOTCAPABLE, fd_fdstat_set_rights, FIRST_FREE, READ_WRITE, 0);

    EXPECT(0, fd_fdstat_set_rights, HERE, WASI_MAY_OPEN, WASI_MAY_READ);
    assert_int_equal(try_open(HERE, "file", 0, READ_WRITE), NOTCAPABLE);
    assert_int_equal(try_open(HERE, "file", WASI_O_TRUNC, WASI_MAY_READ), NOTCAPABLE);
    assert_int_equal(try_open(HERE, "new", WASI_O_CREAT, WASI_MAY_READ), NOTCAPABLE);
    uint32_t file = opened("file", 0, WASI_MAY_READ);
    EXPECT(0, fd_read, file, SPANS, 1, OUT);
    EXPECT(NOTCAPABLE, fd_tell, file, OUT);
}

static void a_listing_goes_on_after_a_cut_entry(void **state)
{
    (void)state;
    enum { ROOM = sizeof(struct wasi_dirent) + 5 }; /* one whole entry, and the start of the next */
    struct wasi_dirent entry = {0};
    const char *names[4];
    for (size_t i = 0; i < MB_COUNT(names); i++) {
        EXPECT(0, fd_readdir, HERE, DATA, ROOM, entry.next, OUT);
        assert_int_equal(word_at(OUT), i + 1 < MB_COUNT(names) ? ROOM : ROOM - 1);
        memcpy(&entry, memory + DATA, sizeof entry);
        names[i] = mb_arena_copy_bytes(&test_arena, (char *)memory + DATA + sizeof entry,
                                       entry.name_length);
        names[i] = mb_arena_format(&test_arena, "%d%s", entry.filetype, names[i]);
    }
    mb_text_sort(names, MB_COUNT(names));
    assert_string_equal(
        mb_arena_format(&test_arena, "%s %s %s %s", names[0], names[1], names[2], names[3]),
        "3. 3.. 4file 7link");
    EXPECT(0, fd_readdir, HERE, DATA, ROOM, UINT64_MAX, OUT);
    assert_int_equal(word_at(OUT), 0);
}

/* The one event that comes of waiting for `asked` and for a time that never comes. */
static struct wasi_event event_for(struct wasi_subscription asked)
{
    struct wasi_subscription both[] = {{.subject = WASI_MONOTONIC, .timeout = UINT64_MAX}, asked};
    struct wasi_event event;
    both[1].userdata = 42;
    EXPECT(0, poll_oneoff, place(both, sizeof both), DATA, 2, OUT);
    assert_int_equal(word_at(OUT), 1);
    memcpy(&event, memory + DATA, sizeof event);
    assert_int_equal(event.userdata, 42);
    assert_int_equal(event.type, asked.type);
    return event;
}
#define EVENT_FOR(...) event_for((struct wasi_subscription){__VA_ARGS__})

static void poll_reports_just_what_happened(void **state)
{
    (void)state;
    assert_int_equal(EVENT_FOR(.timeout = 1000000).error, 0);
    assert_int_equal(EVENT_FOR(.timeout = 1ULL << 60, .flags = WASI_ABSOLUTE_TIME).error, 0);
    assert_int_equal(EVENT_FOR(.subject = WASI_PROCESS_TIME).error, NOTSUP);
    assert_int_equal(EVENT_FOR(.subject = 4).error, INVAL);
    assert_int_equal(EVENT_FOR(.type = WASI_ON_WRITE).error, 0);
    assert_int_equal(EVENT_FOR(.type = WASI_ON_READ, .subject = 99).error, BADF);
    assert_int_equal(write(peer, "hello", 5), 5);
    assert_int_equal(EVENT_FOR(.type = WASI_ON_READ).bytes, 5);
    EXPECT(0, sock_shutdown, 0, 3);
    assert_int_equal(EVENT_FOR(.type = WASI_ON_READ).flags, WASI_HUNG_UP);
    EXPECT(INVAL, poll_oneoff, DATA, DATA, 0, OUT);
    EXPECT(INVAL, poll_oneoff, DATA, DATA, 4097, OUT);
}

static void a_datagram_says_that_it_was_cut(void **state)
{
    (void)state;
    EXPECT(0, fd_fdstat_get, 0, OUT);
    assert_int_equal(memory[OUT], WASI_DATAGRAM_SOCKET);
    for (int length = 4; length <= 5; length++) {
        assert_int_equal(write(peer, "hello", length), length);
        EXPECT(0, sock_recv, 0, SPANS, 1, 0, OUT, OUT + 4);
        assert_memory_equal(memory + DATA, "hell", 4);
        assert_int_equal(word_at(OUT + 4), length == 5 ? WASI_TRUNCATED : 0);
    }
}

static volatile sig_atomic_t caught;

static void note(int signal)
{
    caught = signal;
}

static void signals_have_wasis_numbers(void **state)
{
    (void)state;
    assert_ptr_not_equal(signal(SIGWINCH, note), SIG_ERR);
    EXPECT(0, proc_raise, 27);
    assert_int_equal(caught, SIGWINCH);
    EXPECT(INVAL, proc_raise, 31);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, start, finish)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(every_pointer_may_reach_the_end_and_no_further),
        TEST(spans_stay_inside_and_are_counted),
        TEST(a_module_may_have_no_memory),
        TEST(a_path_stays_in_its_directory),
        TEST(a_nul_makes_any_path_invalid),
        TEST(a_directory_has_no_contents),
        TEST(nothing_in_procfs_opens),
        TEST(descriptors_are_the_modules_own),
        TEST(an_offered_directory_is_opened_when_needed),
        TEST(rights_only_shrink),
        TEST(a_listing_goes_on_after_a_cut_entry),
        TEST(poll_reports_just_what_happened),
        TEST(a_datagram_says_that_it_was_cut),
        TEST(signals_have_wasis_numbers),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
