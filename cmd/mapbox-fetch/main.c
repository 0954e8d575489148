/* mapbox-fetch: downloads a program with curl in a box, and keeps the claim in its header. */
#include "base/fd.h"
#include "base/path.h"
#include "base/text.h"
#include "cli/args/command.h"
#include "cli/run/command.h"
#include "core/config/parse/claim.h"
#include "inspect/explain/claim.h"

#include <fcntl.h>
#include <stdlib.h>
#include <strings.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <sys/xattr.h>

enum { REDIRECTS_MAX = 10, HEADER_BYTES_MAX = 512 * 1024, SAID_BYTES_MAX = 16 * 1024 };

static const char usage[] =
    "usage: mapbox fetch [--] URL [FILE]\n\n"
    "Downloads a program, keeps its MAP-Type header as its claim, and says whether your\n"
    "mapcap accepts that. Runs nothing and overwrites nothing. See mapbox-fetch(1).\n";

static bool has_scheme(const char *url, const char *scheme)
{
    return strncasecmp(url, scheme, strlen(scheme)) == 0;
}

/* Runs curl, whose label grants the URL's host and port, and the file for the headers. */
static int run_curl(struct mb_arena *arena, const char *url, int body, int said,
                    const char *header_file, struct mb_err *err)
{
    const char *words[] = {"curl", "-q",        "-sSg", "--suppress-connect-headers",
                           "-D",   header_file, "-w",   "%{stderr}\\n%{http_code} %{redirect_url}",
                           url,    NULL};
    pid_t child = fork();
    if (child == 0) {
        if (dup2(body, STDOUT_FILENO) < 0 || dup2(said, STDERR_FILENO) < 0)
            _exit(MB_EXIT_ERROR);
        int result = mb_run_main(arena, words, err);
        if (result < 0)
            mb_err_print(err, stderr);
        _exit(result < 0 ? (int)err->status : result);
    }
    int status;
    if (child < 0 || waitpid(child, &status, 0) < 0)
        return mb_fail_errno(err, MB_NOWHERE, errno, "cannot run curl");
    return status != 0;
}

/* Fills `body` and `headers`. The last line of `said` is "STATUS REDIRECT". */
static int request(struct mb_arena *arena, const char *url, int body, char *headers,
                   char said[SAID_BYTES_MAX], struct mb_err *err)
{
    const char *directory = getenv("TMPDIR");
    char *header_file =
        mb_path_join(arena, directory != NULL && directory[0] == '/' ? directory : "/tmp",
                     "mapbox-fetch.XXXXXX");
    MB_OWNED_FD log = memfd_create("curl", MFD_CLOEXEC);
    if (log < 0 || ftruncate(body, 0) < 0 || lseek(body, 0, SEEK_SET) < 0)
        return mb_fail_errno(err, MB_NOWHERE, errno, "cannot start the download");
    MB_OWNED_FD dump = mkostemp(header_file, O_CLOEXEC);
    if (dump < 0)
        return mb_fail_errno(err, MB_NOWHERE, errno, "cannot create %s", header_file);
    int failed = run_curl(arena, url, body, log, header_file, err);
    (void)unlink(header_file);
    MB_TRY(failed);
    ssize_t length = pread(dump, headers, HEADER_BYTES_MAX, 0);
    ssize_t count = pread(log, said, SAID_BYTES_MAX - 1, 0);
    if (length < 0 || count < 0)
        return mb_fail_errno(err, MB_NOWHERE, errno, "cannot read what curl wrote");
    headers[length] = said[count] = '\0';
    if (failed)
        return mb_fail(err, MB_NOWHERE, "cannot fetch %s: %.*s", url, (int)strcspn(said, "\n"),
                       said);
    if (length == HEADER_BYTES_MAX || count == SAID_BYTES_MAX - 1)
        return mb_fail(err, MB_NOWHERE,
                       "the headers pass the limit of 512 KiB, or a redirect that of 16 KiB");
    return 0;
}

/* Each redirect is a new run, so that no box holds more than one server. */
static int download(struct mb_arena *arena, const char *url, int body, char *headers,
                    struct mb_err *err)
{
    for (int redirects = 0; redirects <= REDIRECTS_MAX; redirects++) {
        if (!has_scheme(url, "http://") && !has_scheme(url, "https://"))
            return mb_fail(err, MB_NOWHERE, "%s is not an http or https URL", url);
        char said[SAID_BYTES_MAX] = "";
        MB_TRY(request(arena, url, body, headers, said, err));
        const char *last = strrchr(said, '\n');
        last = last != NULL ? last + 1 : said;
        if (mb_starts_with(last, "200 "))
            return 0;
        if (last[0] != '3' || strlen(last) <= strlen("302 "))
            return mb_fail(err, MB_NOWHERE, "%s answered with status %.3s", url, last);
        const char *next = mb_arena_copy(arena, last + strlen("302 "));
        if (has_scheme(url, "https://") && !has_scheme(next, "https://"))
            return mb_fail(err, MB_NOWHERE, "%s redirects to %s, which is not https", url, next);
        url = next;
    }
    return mb_fail(err, MB_NOWHERE, "there are more than %d redirects", REDIRECTS_MAX);
}

/* The text of FILE.maptype. */
static int claim_text(struct mb_arena *arena, const char *headers, const char *name,
                      const char **text, struct mb_err *err)
{
    static const char field[] = "\nMAP-Type:";
    const char *value = strcasestr(headers, field);
    *text = MB_FETCHED_LINE;
    if (value == NULL)
        return 0;
    value += strlen(field);
    const char *end = value + strcspn(value, "\n");
    if (strcasestr(end, field) != NULL)
        return mb_fail(err, MB_NOWHERE, "the server sent more than one MAP-Type header");
    value += strspn(value, " \t");
    size_t length = strcspn(value, "\r\n");
    if (value + length + 1 < end || (end[0] != '\0' && (end[1] == ' ' || end[1] == '\t')))
        return mb_fail(err, MB_NOWHERE, "the MAP-Type header has more than one line");
    value = mb_arena_copy_bytes(arena, value, length);
    const char *line = mb_arena_format(arena, "MAP-Type: %s\n", value);
    struct mb_claim claim = {{name, name}};
    int found = mb_claim_parse(arena, (struct mb_text){"the MAP-Type header", line, strlen(line)},
                               MB_CLAIM_ALONE, &claim, err);
    MB_TRY(found);
    if (!found)
        return mb_fail(err, MB_NOWHERE, "the MAP-Type header holds no claim for %s", name);
    *text = mb_arena_format(arena, "%s%s", MB_FETCHED_LINE, line);
    return 0;
}

/* The claim comes first, so that the program is never there without the mark of a fetched one. */
static int keep(int body, const char *file, const char *beside, const char *claim,
                struct mb_err *err)
{
    MB_OWNED_FD fd = open(beside, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0644);
    if (fd < 0)
        return mb_fail_errno(err, MB_NOWHERE, errno, "cannot create %s", beside);
    (void)fsetxattr(body, MB_FETCHED_ATTRIBUTE, "", 0, 0);
    int result = mb_fd_write_all(fd, claim, strlen(claim));
    if (result == 0)
        result =
            mb_checked(linkat(AT_FDCWD, mb_fd_name(body).path, AT_FDCWD, file, AT_SYMLINK_FOLLOW));
    if (result == 0)
        return 0;
    (void)unlink(beside);
    return mb_fail_errno(err, MB_NOWHERE, -result, "cannot create %s", file);
}

/* The last part of the URL's path, as typed; NULL if that is no ordinary name. */
static const char *name_in(struct mb_arena *arena, const char *url)
{
    const char *path = mb_arena_copy_bytes(arena, url, strcspn(url, "?#"));
    const char *slash = strrchr(path, '/');
    if (slash == NULL || slash == path || slash[-1] == '/' || strchr(".-", slash[1]) != NULL)
        return NULL;
    return slash + 1;
}

static int fetch_main(struct mb_arena *arena, const char *const *words, struct mb_err *err)
{
    int proceed = mb_usage_take_operands(arena, usage, &words, err);
    if (proceed <= 0)
        return proceed;
    if (words[0] == NULL || (words[1] != NULL && words[2] != NULL))
        return mb_usage_fail(err, usage, "give one URL, and at most one file");
    const char *name = words[1] != NULL ? words[1] : name_in(arena, words[0]);
    if (name == NULL)
        return mb_usage_fail(err, usage, "the URL ends in no ordinary name, so give a FILE");
    char here[PATH_MAX];
    if (getcwd(here, sizeof here) == NULL)
        return mb_fail_errno(err, MB_NOWHERE, errno, "cannot find the current directory");
    const char *file = mb_path_join(arena, here, name);
    const char *beside = mb_arena_format(arena, "%s.maptype", file);
    struct stat status;
    const char *taken = lstat(file, &status) == 0     ? file
                        : lstat(beside, &status) == 0 ? beside
                                                      : NULL;
    if (taken != NULL)
        return mb_fail(err, MB_NOWHERE, "%s exists already", taken);

    struct mb_dirs dirs;
    MB_TRY(mb_dirs_find(arena, NULL, &dirs, err));
    MB_OWNED_FD body = open(mb_path_parent(arena, file), O_TMPFILE | O_WRONLY | O_CLOEXEC, 0755);
    if (body < 0)
        return mb_fail_errno(err, MB_NOWHERE, errno, "cannot create %s", file);
    char *headers = mb_arena_alloc(arena, HEADER_BYTES_MAX + 1, 1);
    const char *claim = "";
    MB_TRY(download(arena, words[0], body, headers, err));
    MB_TRY(claim_text(arena, headers, mb_path_base(file), &claim, err));
    MB_TRY(keep(body, file, beside, claim, err));
    int result = mb_claims_explain(arena, &dirs, file, stdout, err);
    if (result >= 0)
        return 0;
    (void)unlink(file);
    (void)unlink(beside);
    return mb_hint(err, "the download was not kept");
}

int main(int argc, char **argv)
{
    (void)argc;
    static const struct mb_subcommand commands[] = {{"fetch", fetch_main}, {0}};
    return mb_helper_main(argv, commands);
}
