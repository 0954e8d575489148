/* The commands that mapbox must start itself, since it cannot count what a shell starts. */
#include "service/job/internal.h"

#include "base/fd.h"
#include "base/text.h"
#include "protocol/wasm_module.h"
#include "service/job/home.h"

#include <sys/mman.h>

/* Empty if a shell would do more than split it and take the quotes off. */
static mb_strings plain_words(struct mb_arena *arena, const char *command)
{
    mb_strings words = {0};
    char *out = mb_arena_alloc(arena, strlen(command) + 1, 1);
    for (const char *rest = command; rest[strspn(rest, " \t\n")] != '\0'; out++) {
        rest += strspn(rest, words.count == 0 ? " \t\n" : " \t");
        MB_PUSH(arena, &words, out);
        do {
            size_t quoted = *rest == '\'' || *rest == '"';
            size_t length = strcspn(rest + quoted, !quoted        ? " \t\n|&;<>()$`\\\"'*?[#~"
                                                   : *rest == '"' ? "\"$`\\"
                                                                  : "'");
            if (quoted ? rest[1 + length] != *rest : length == 0)
                return (mb_strings){0};
            out = mempcpy(out, rest + quoted, length);
            rest += length + 2 * quoted;
        } while (strchr(" \t\n", *rest) == NULL);
    }
    return words;
}

/* The module's path could be a symbolic link to any file of the user's, and another job could
 * replace the file after it is checked. So mapbox is given a copy. */
static int copy_module(int home, const char *path)
{
    MB_SCOPED_BYTES(module);
    char name[200];
    MB_OWNED_FD pinned = mb_job_home_open_path(home, path);
    if (pinned < 0 || !mb_is_module_at(home, mb_fd_name(pinned).path) ||
        mb_job_home_read(home, path, 2 * MB_MODULE_BYTES_MAX, &module) < 0)
        return -1;
    snprintf(name, sizeof name, "%s", path);
    MB_OWNED_FD copy = memfd_create(name, MFD_CLOEXEC);
    return copy >= 0 && mb_fd_write_all(copy, module.data, module.size) == 0 &&
                   mb_is_module_at(home, mb_fd_name(copy).path)
               ? mb_fd_give(&copy)
               : -1;
}

mb_strings mb_job_direct_words(struct mb_arena *arena, const char *command,
                               const struct mb_limits *limits, int home, int *module)
{
    mb_strings words = plain_words(arena, command);
    const char *program = words.count > 0 ? words.items[0] : "";
    if (mb_equal(program, "java") && mb_has_limit(limits, MB_LIMIT_INSTRUCTIONS))
        return words;
    if (strchr(program, '/') != NULL || mb_ends_with(program, ".wasm"))
        *module = copy_module(home, program);
    return *module >= 0 ? words : (mb_strings){0};
}
