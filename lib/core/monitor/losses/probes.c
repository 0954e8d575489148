#include "core/monitor/losses/probes.h"

#include "base/system_dirs.h"
#include "base/text.h"
#include "core/monitor/mention.h"

#include <fcntl.h>

bool mb_probe_is_system_path(const char *path)
{
    return mb_system_file(path) || mb_path_beneath(path, "/run") != NULL ||
           mb_path_beneath(path, "/var/run") != NULL;
}

/* Has it a component that starts with a dot, beyond those that it shares with `cwd`? */
static bool is_dotted(const char *path, const char *cwd)
{
    bool shared = path[0] == '/' && cwd != NULL;
    for (struct mb_part part, own; mb_path_next(&path, &part);) {
        shared = shared && mb_path_next(&cwd, &own) && own.length == part.length &&
                 memcmp(own.name, part.name, own.length) == 0;
        if (!shared && part.name[0] == '.' && !mb_part_is(part, ".") && !mb_part_is(part, ".."))
            return true;
    }
    return false;
}

/* A name that programs derive from another file's, and look for in case it is there. */
static bool is_derived(const char *path)
{
    static const char *const endings[] = {"~", ".bak", ".orig", ".rej", ".gch", ".pch", ".tmp"};
    for (size_t i = 0; i < MB_COUNT(endings); i++)
        if (mb_ends_with(path, endings[i]))
            return true;
    for (const char *const *ending = mb_companions; *ending != NULL; ending++)
        if (mb_ends_with(path, *ending))
            return true;
    return false;
}

static bool is_on_path(const char *search, const char *path)
{
    size_t length = (size_t)(mb_path_base(path) - path);
    for (const char *end; length > 1 && *search != '\0'; search = end + (*end == ':')) {
        end = strchrnul(search, ':');
        size_t size = (size_t)(end - search);
        if ((size == length || size == length - 1) && memcmp(search, path, size) == 0)
            return true;
    }
    return false;
}

bool mb_probe_is_on_command_line(const struct mb_monitor_settings *settings, const char *path)
{
    bool (*names)(const char *const *, const char *) =
        settings->selected->box.traits.declared ? mb_mentions : mb_mentions_as_argument;
    const char *cwd = settings->selected->cwd;
    const char *rest = cwd != NULL ? mb_path_beneath(path, cwd) : NULL;
    return names(settings->argv, path) ||
           (rest != NULL && rest[0] != '\0' && names(settings->argv, rest + 1));
}

bool mb_probe_is_labelled_tool(const struct mb_syscall_req *req)
{
    const struct mb_monitor_settings *settings = req->monitor->settings;
    const struct mb_traits *traits = &settings->selected->box.traits;
    if (!traits->declared || !traits->view || req->task->process == settings->program)
        return traits->declared;
    char path[32];
    struct stat image;
    snprintf(path, sizeof path, "%d/exe", req->task->tid);
    return fstatat(req->monitor->proc, path, &image, 0) == 0 &&
           mb_same_file(&image, &settings->grant->launch.files[0]);
}

bool mb_probe_is_routine(const struct mb_syscall_req *req, const char *path)
{
    const struct mb_monitor_settings *settings = req->monitor->settings;
    /* Every JVM looks for its counters' directory there, and makes its own if it finds none. */
    if (mb_starts_with(path, "/tmp/hsperfdata_"))
        return true;
    return mb_probe_is_system_path(path) || is_dotted(path, settings->selected->cwd) ||
           (req->intent != MB_READ && is_derived(path)) ||
           (req->intent == MB_STAT && is_on_path(settings->dirs->search, path));
}

bool mb_probe_is_recipe_write(const struct mb_syscall_req *req, const char *path)
{
    const struct mb_selected_box *selected = req->monitor->settings->selected;
    return selected->box.traits.view && req->intent & MB_WRITE &&
           mb_path_beneath(path, "/dev") == NULL && mb_path_beneath(path, "/proc") == NULL;
}

bool mb_probe_is_recipe_search(const struct mb_syscall_req *req, const char *path)
{
    const struct mb_monitor_settings *settings = req->monitor->settings;
    return settings->selected->box.traits.view && req->intent == MB_STAT &&
           is_on_path(settings->dirs->search, path);
}

bool mb_probe_is_recipe_file(const struct mb_syscall_req *req, const char *path)
{
    if (!req->monitor->settings->selected->box.traits.view || mb_probe_is_system_path(path))
        return false;
    char name[32], words[4 * PATH_MAX];
    snprintf(name, sizeof name, "%d/cmdline", req->task->tid);
    int size = mb_read_start(req->monitor->proc, name, words, sizeof words);
    for (int at = 0; at < size; at += (int)strlen(words + at) + 1)
        if (at > 0 && mb_mentions((const char *const[]){"", words + at, NULL}, path))
            return true;
    /* Tools that search the directories above them do so by absolute names. */
    bool routine = mb_probe_is_routine(req, path);
    if (!routine && mb_starts_with(path, "../"))
        return true;
    /* Unasked, a shell only searches PATH and opens its own dot files. */
    const char *program = size > 0 ? mb_path_base(words) : "";
    return (mb_equal(program, "sh") || mb_equal(program, "bash") || mb_equal(program, "dash")) &&
           (!routine || (req->intent != MB_READ && !mb_probe_is_recipe_search(req, path)));
}
