#include "core/monitor/losses/refusals.h"

#include "base/system_dirs.h"
#include "base/text.h"
#include "core/monitor/losses/mention.h"
#include "core/monitor/losses/unhidden.h"

#include <fcntl.h>

/* ---- Telling a use from a routine probe ---- */

static bool is_system(const char *path)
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

static bool is_named(const struct mb_monitor_settings *settings, const char *path)
{
    bool (*names)(const char *const *, const char *) =
        settings->selected->box.traits.declared ? mb_mentions : mb_is_argument;
    const char *cwd = settings->selected->cwd;
    const char *rest = cwd != NULL ? mb_path_beneath(path, cwd) : NULL;
    return names(settings->argv, path) ||
           (rest != NULL && rest[0] != '\0' && names(settings->argv, rest + 1));
}

/* Does every file of the user's that this process asks for count, or only those that are named?
 * The recipes of a build run programs of which no label knows what they probe for. */
static bool is_known_tool(const struct mb_syscall_req *req)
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

static bool is_probe(const struct mb_syscall_req *req, const char *path)
{
    const struct mb_monitor_settings *settings = req->monitor->settings;
    return is_system(path) || is_dotted(path, settings->selected->cwd) ||
           (req->intent != MB_READ && is_derived(path)) ||
           (req->intent == MB_STAT && is_on_path(settings->dirs->search, path));
}

/* A build's recipe that may not write a file. If the build fails, that is the likely reason. */
static bool is_recipes_write(const struct mb_syscall_req *req, const char *path)
{
    const struct mb_selected_box *selected = req->monitor->settings->selected;
    return selected->box.traits.view && req->intent & MB_WRITE &&
           mb_path_beneath(path, "/dev") == NULL && mb_path_beneath(path, "/proc") == NULL;
}

static bool is_heeded(const struct mb_syscall_req *req)
{
    const struct mb_domain *domain = req->task->domain;
    const struct mb_traits *traits = &domain->selected->box.traits;
    /* ln(1) looks at what its link will point to, and does as well without. A program with no usage
     * may be asking which of its arguments its label has given it. */
    if (req->intent == MB_STAT && (traits->nofollow || !traits->declared))
        return false;
    return req->monitor->settings->notes_losses && domain->outer == NULL &&
           !domain->vfs->simulated && req->intent != MB_EXEC && req->row->op != MB_OP_CONNECT;
}

/* ---- Stopping the program ---- */

static int find_updated(void *context, const struct dirent *entry)
{
    const struct mb_syscall_req *req = context;
    struct mb_task_link link =
        mb_task_link(req->task, mb_text_decimal(entry->d_name, strlen(entry->d_name)));
    struct stat mode, file;
    int proc = req->monitor->proc;
    /* The link's own mode says what the file was opened for. */
    if (fstatat(proc, link.path, &mode, AT_SYMLINK_NOFOLLOW) < 0 ||
        (mode.st_mode & (S_IRUSR | S_IWUSR)) != (S_IRUSR | S_IWUSR) ||
        fstatat(proc, link.path, &file, 0) < 0 || !S_ISREG(file.st_mode) ||
        mb_inherited_rights(&req->task->domain->grant->inherited, &file) != 0)
        return 0;
    MB_SCOPED_LOOKUP(lookup);
    int fd = mb_checked(openat(proc, link.path, O_PATH | O_CLOEXEC));
    return mb_identify(req, fd, &lookup) == 0 && !lookup.nameless &&
                   lookup.vnode.private_dir == NULL
               ? -EBUSY
               : 0;
}

static void end_program(const struct mb_syscall_req *req)
{
    const struct mb_monitor_settings *settings = req->monitor->settings;
    settings->losses->killed = true;
    (void)kill(req->task->process, SIGKILL);
    (void)kill(settings->program, SIGKILL);
}

/* A program that is refused its changes clears up after itself. But write(2) does not stop in the
 * monitor, so one that has a real file open for update, as a database has, is killed instead. */
static void freeze(const struct mb_syscall_req *req)
{
    const struct mb_monitor_settings *settings = req->monitor->settings;
    if (settings->attended || settings->losses->frozen)
        return;
    settings->losses->frozen = true;
    char path[32];
    snprintf(path, sizeof path, "%d/fd", req->task->tid);
    MB_OWNED_FD files = openat(req->monitor->proc, path, O_PATH | O_CLOEXEC);
    if (!settings->losses->updates || files < 0 ||
        mb_dir_list(files, find_updated, (void *)req) != -EBUSY)
        return;
    end_program(req);
}

/* A client that is refused a connection would try again for minutes. */
int mb_may_connect(const struct mb_syscall_req *req)
{
    if (!req->monitor->settings->losses->frozen)
        return 0;
    end_program(req);
    return -EPERM;
}

static int may_change(const struct mb_syscall_req *req)
{
    struct mb_losses *losses = req->monitor->settings->losses;
    losses->halted |= losses->frozen;
    return losses->frozen ? -EPERM : 0;
}

/* ---- The refusals ---- */

/* Would the user be refused unconfined as well? */
static bool is_forbidden(const struct mb_syscall_req *req, const struct mb_lookup *real)
{
    if (req->intent == MB_STAT)
        return false;
    bool opens = mb_lookup_exists(real) && req->row->op == MB_OP_OPEN;
    if (opens)
        return access(mb_fd_name(real->vnode.fd).path, req->intent & MB_READ ? R_OK : W_OK) < 0;
    if (mb_lookup_exists(real))
        return false;
    MB_OWNED_FD directory = mb_vnode_directory(req->task->domain->vfs, &real->vnode, false);
    return directory < 0 || faccessat(directory, ".", W_OK, 0) < 0;
}

/* A deny rule is the user's own wish, and no other rule would lift it. A dot file that a grant left
 * out is a loss with a cause of its own. */
static bool is_denied(const struct mb_syscall_req *req, const char *path)
{
    unsigned rights = req->intent == MB_STAT ? MB_STAT | MB_READ : req->intent;
    struct mb_verdict verdict = mb_vfs_decide(req->task->domain->vfs, NULL, path);
    return (verdict.denied | verdict.excepted) & rights;
}

/* A program that looked at a hidden file, and now makes it anew, needs to write it as well. */
static void widen(const struct mb_syscall_req *req, const char *path)
{
    struct mb_losses *losses = req->monitor->settings->losses;
    for (unsigned i = 0; i < losses->count; i++)
        if (losses->items[i].cause == MB_LOSS_REFUSED && mb_equal(losses->items[i].path, path))
            losses->items[i].rights |= MB_WRITE;
}

static bool is_shown_link(const struct mb_syscall_req *req, int directory, const char *path)
{
    MB_SCOPED_LOOKUP(link);
    return mb_path_walk(req, directory, path, 0, &link) == 0 &&
           S_ISLNK(link.vnode.status.st_mode) && !is_system(link.vnode.path);
}

void mb_note_search(const struct mb_syscall_req *req, int directory, const char *path, unsigned how,
                    const struct mb_lookup *lookup, int result)
{
    /* A new private file can take the name of a hidden one. What is written there is rescued, but
     * whoever also reads it finds it empty. */
    bool shadows = result == 0 && !mb_lookup_exists(lookup) && lookup->vnode.private_dir != NULL;
    if ((result != -ENOENT && !shadows) || path[0] == '\0' || !is_heeded(req))
        return;
    /* Programs look at "-" before they take it for a standard stream. */
    if (req->intent == MB_STAT && mb_equal(path, "-"))
        return;
    if (shadows) {
        widen(req, lookup->vnode.path);
        if (!(req->intent & MB_READ) || mb_syscall_flags(req) & (O_TRUNC | O_EXCL))
            return;
    }
    const struct mb_monitor_settings *settings = req->monitor->settings;
    bool told = (!is_system(path) && is_known_tool(req)) || is_named(settings, path);
    if (!told && !is_recipes_write(req, path))
        return;
    MB_SCOPED_LOOKUP(real);
    if (mb_resolve_real(req, directory, path, how, &real) < 0 ||
        (shadows && !mb_lookup_exists(&real)) || mb_process_of(real.vnode.path) >= 0 ||
        strstr(real.vnode.path, "/" MB_STORAGE_PREFIX) != NULL || is_denied(req, real.vnode.path) ||
        is_forbidden(req, &real))
        return;
    /* nss-systemd reaches /run from a descriptor of /, by a name that does not show it. */
    if (told && (is_probe(req, path) || is_system(real.vnode.path)) && !is_named(settings, path) &&
        !is_shown_link(req, directory, path))
        return;
    /* A rule on the name that was tried also opens the links on its way. */
    char name[PATH_MAX];
    mb_absolute_name(req, directory, path, name);
    mb_lose(req, told ? MB_LOSS_REFUSED : MB_LOSS_IF_FAILED,
            name[0] != '\0' ? name : real.vnode.path, req->intent);
    if (told && req->intent & (MB_READ | MB_STAT) && mb_lookup_exists(&real))
        freeze(req);
}

static void note_denial(const struct mb_syscall_req *req, const struct mb_lookup *lookup,
                        unsigned rights)
{
    const struct mb_vnode *vnode = &lookup->vnode;
    unsigned lacking = rights & ~vnode->verdict.rights;
    if (!is_heeded(req) || lookup->nameless || vnode->private_dir != NULL || lacking == 0 ||
        lacking & (vnode->verdict.denied | vnode->verdict.excepted) || is_forbidden(req, lookup))
        return;
    /* Programs open the directories around their files, to flush them or to come back. */
    bool around =
        mb_lookup_exists(lookup) && S_ISDIR(vnode->status.st_mode) && req->row->op == MB_OP_OPEN;
    if ((!is_known_tool(req) || around || is_probe(req, vnode->path)) &&
        !is_named(req->monitor->settings, vnode->path)) {
        if (!around && is_recipes_write(req, vnode->path))
            mb_lose(req, MB_LOSS_IF_FAILED, vnode->path, rights);
        return;
    }
    /* Many try O_RDWR first, and O_RDONLY if that fails. */
    bool may_do_without = mb_lookup_exists(lookup) && lacking == MB_WRITE &&
                          (req->intent & MB_READ || mb_syscall_has_arg(req, ARG_FD));
    mb_lose(req, may_do_without ? MB_LOSS_IF_FAILED : MB_LOSS_REFUSED, vnode->path, rights);
    if (lacking & MB_READ && mb_lookup_exists(lookup))
        freeze(req);
}

int mb_note_verdict(const struct mb_syscall_req *req, const struct mb_lookup *lookup,
                    unsigned rights, int result)
{
    if (result < 0) {
        note_denial(req, lookup, rights);
        return result;
    }
    const struct stat *status = &lookup->vnode.status;
    enum mb_op op = req->row->op;
    if (!(rights & MB_WRITE) || lookup->vnode.private_dir != NULL ||
        (op == MB_OP_OPEN && mb_lookup_exists(lookup) &&
         (!S_ISREG(status->st_mode) || lookup->inherited != 0)))
        return result;
    /* A linker that fails removes the output that it has not yet written. */
    if (op == MB_OP_REMOVE && mb_lookup_exists(lookup) && S_ISREG(status->st_mode) &&
        status->st_size == 0)
        return result;
    req->monitor->settings->losses->updates |=
        op == MB_OP_OPEN && rights & MB_READ && !(mb_syscall_flags(req) & (O_TRUNC | O_EXCL));
    return may_change(req);
}
