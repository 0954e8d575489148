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

static bool is_named(const struct mb_charge *charge, const char *path)
{
    bool (*names)(const char *const *, const char *) =
        charge->choice->box.traits.declared ? mb_mentions : mb_is_argument;
    const char *cwd = charge->choice->cwd;
    const char *rest = cwd != NULL ? mb_path_beneath(path, cwd) : NULL;
    return names(charge->argv, path) ||
           (rest != NULL && rest[0] != '\0' && names(charge->argv, rest + 1));
}

/* Does every file of the user's that this process asks for count, or only those that are named?
 * The recipes of a build run programs of which no label knows what they probe for. */
static bool is_known_tool(const struct mb_stop *stop)
{
    const struct mb_charge *charge = stop->monitor->charge;
    const struct mb_traits *traits = &charge->choice->box.traits;
    if (!traits->declared || !traits->view || stop->task->process == charge->program)
        return traits->declared;
    char path[32];
    struct stat image;
    snprintf(path, sizeof path, "%d/exe", stop->task->tid);
    return fstatat(stop->monitor->proc, path, &image, 0) == 0 &&
           mb_same_file(&image, &charge->grant->launch.files[0]);
}

static bool is_probe(const struct mb_stop *stop, const char *path)
{
    const struct mb_charge *charge = stop->monitor->charge;
    return is_system(path) || is_dotted(path, charge->choice->cwd) ||
           (stop->intent != MB_READ && is_derived(path)) ||
           (stop->intent == MB_STAT && is_on_path(charge->places->search, path));
}

/* A build's recipe that may not write a file. If the build fails, that is the likely reason. */
static bool is_recipes_write(const struct mb_stop *stop, const char *path)
{
    const struct mb_choice *choice = stop->monitor->charge->choice;
    return choice->box.traits.view && stop->intent & MB_WRITE &&
           mb_path_beneath(path, "/dev") == NULL && mb_path_beneath(path, "/proc") == NULL;
}

static bool is_heeded(const struct mb_stop *stop)
{
    const struct mb_cell *cell = stop->task->cell;
    const struct mb_traits *traits = &cell->choice->box.traits;
    /* ln(1) looks at what its link will point to, and does as well without. A program with no usage
     * may be asking which of its arguments its label has given it. */
    if (stop->intent == MB_STAT && (traits->nofollow || !traits->declared))
        return false;
    return stop->monitor->charge->notes_losses && cell->outer == NULL && !cell->ground->simulated &&
           stop->intent != MB_EXEC && stop->row->op != MB_OP_CONNECT;
}

/* ---- Stopping the program ---- */

static int find_updated(void *context, const struct dirent *entry)
{
    const struct mb_stop *stop = context;
    struct mb_task_link link =
        mb_task_link(stop->task, mb_decimal(entry->d_name, strlen(entry->d_name)));
    struct stat mode, file;
    int proc = stop->monitor->proc;
    /* The link's own mode says what the file was opened for. */
    if (fstatat(proc, link.path, &mode, AT_SYMLINK_NOFOLLOW) < 0 ||
        (mode.st_mode & (S_IRUSR | S_IWUSR)) != (S_IRUSR | S_IWUSR) ||
        fstatat(proc, link.path, &file, 0) < 0 || !S_ISREG(file.st_mode) ||
        mb_held_rights(&stop->task->cell->grant->held, &file) != 0)
        return 0;
    MB_SCOPED_FOUND(found);
    int fd = mb_checked(openat(proc, link.path, O_PATH | O_CLOEXEC));
    return mb_identify(stop, fd, &found) == 0 && !found.nameless && found.spot.layer == NULL
               ? -EBUSY
               : 0;
}

static void end_program(const struct mb_stop *stop)
{
    const struct mb_charge *charge = stop->monitor->charge;
    charge->losses->killed = true;
    (void)kill(stop->task->process, SIGKILL);
    (void)kill(charge->program, SIGKILL);
}

/* A program that is refused its changes clears up after itself. But write(2) does not stop in the
 * monitor, so one that has a real file open for update, as a database has, is killed instead. */
static void freeze(const struct mb_stop *stop)
{
    const struct mb_charge *charge = stop->monitor->charge;
    if (charge->attended || charge->losses->frozen)
        return;
    charge->losses->frozen = true;
    char path[32];
    snprintf(path, sizeof path, "%d/fd", stop->task->tid);
    MB_OWNED_FD files = openat(stop->monitor->proc, path, O_PATH | O_CLOEXEC);
    if (!charge->losses->updates || files < 0 ||
        mb_list(files, find_updated, (void *)stop) != -EBUSY)
        return;
    end_program(stop);
}

/* A client that is refused a connection would try again for minutes. */
int mb_may_connect(const struct mb_stop *stop)
{
    if (!stop->monitor->charge->losses->frozen)
        return 0;
    end_program(stop);
    return -EPERM;
}

static int may_change(const struct mb_stop *stop)
{
    struct mb_losses *losses = stop->monitor->charge->losses;
    losses->halted |= losses->frozen;
    return losses->frozen ? -EPERM : 0;
}

/* ---- The refusals ---- */

/* Would the user be refused unconfined as well? */
static bool is_forbidden(const struct mb_stop *stop, const struct mb_found *real)
{
    if (stop->intent == MB_STAT)
        return false;
    bool opens = mb_exists(real) && stop->row->op == MB_OP_OPEN;
    if (opens)
        return access(mb_fd_name(real->spot.fd).path, stop->intent & MB_READ ? R_OK : W_OK) < 0;
    if (mb_exists(real))
        return false;
    MB_OWNED_FD directory = mb_spot_directory(stop->task->cell->ground, &real->spot, false);
    return directory < 0 || faccessat(directory, ".", W_OK, 0) < 0;
}

/* A deny rule is the user's own wish, and no other rule would lift it. A dot file that a grant left
 * out is a loss with a cause of its own. */
static bool is_denied(const struct mb_stop *stop, const char *path)
{
    unsigned rights = stop->intent == MB_STAT ? MB_STAT | MB_READ : stop->intent;
    struct mb_verdict verdict = mb_ground_decide(stop->task->cell->ground, NULL, path);
    return (verdict.denied | verdict.excepted) & rights;
}

/* A program that looked at a hidden file, and now makes it anew, needs to write it as well. */
static void widen(const struct mb_stop *stop, const char *path)
{
    struct mb_losses *losses = stop->monitor->charge->losses;
    for (unsigned i = 0; i < losses->count; i++)
        if (losses->items[i].cause == MB_LOSS_REFUSED && mb_equal(losses->items[i].path, path))
            losses->items[i].rights |= MB_WRITE;
}

static bool is_shown_link(const struct mb_stop *stop, int directory, const char *path)
{
    MB_SCOPED_FOUND(link);
    return mb_resolve(stop, directory, path, 0, &link) == 0 && S_ISLNK(link.spot.status.st_mode) &&
           !is_system(link.spot.path);
}

void mb_note_search(const struct mb_stop *stop, int directory, const char *path, unsigned how,
                    const struct mb_found *found, int result)
{
    /* A new private file can take the name of a hidden one. What is written there is rescued, but
     * whoever also reads it finds it empty. */
    bool shadows = result == 0 && !mb_exists(found) && found->spot.layer != NULL;
    if ((result != -ENOENT && !shadows) || path[0] == '\0' || !is_heeded(stop))
        return;
    /* Programs look at "-" before they take it for a standard stream. */
    if (stop->intent == MB_STAT && mb_equal(path, "-"))
        return;
    if (shadows) {
        widen(stop, found->spot.path);
        if (!(stop->intent & MB_READ) || mb_flags(stop) & (O_TRUNC | O_EXCL))
            return;
    }
    const struct mb_charge *charge = stop->monitor->charge;
    bool told = (!is_system(path) && is_known_tool(stop)) || is_named(charge, path);
    if (!told && !is_recipes_write(stop, path))
        return;
    MB_SCOPED_FOUND(real);
    if (mb_resolve_real(stop, directory, path, how, &real) < 0 || (shadows && !mb_exists(&real)) ||
        mb_process_of(real.spot.path) >= 0 ||
        strstr(real.spot.path, "/" MB_HIDDEN_PREFIX) != NULL || is_denied(stop, real.spot.path) ||
        is_forbidden(stop, &real))
        return;
    /* nss-systemd reaches /run from a descriptor of /, by a name that does not show it. */
    if (told && (is_probe(stop, path) || is_system(real.spot.path)) && !is_named(charge, path) &&
        !is_shown_link(stop, directory, path))
        return;
    /* A rule on the name that was tried also opens the links on its way. */
    char name[PATH_MAX];
    mb_absolute_name(stop, directory, path, name);
    mb_lose(stop, told ? MB_LOSS_REFUSED : MB_LOSS_IF_FAILED,
            name[0] != '\0' ? name : real.spot.path, stop->intent);
    if (told && stop->intent & (MB_READ | MB_STAT) && mb_exists(&real))
        freeze(stop);
}

static void note_denial(const struct mb_stop *stop, const struct mb_found *found, unsigned rights)
{
    const struct mb_spot *spot = &found->spot;
    unsigned lacking = rights & ~spot->verdict.rights;
    if (!is_heeded(stop) || found->nameless || spot->layer != NULL || lacking == 0 ||
        lacking & (spot->verdict.denied | spot->verdict.excepted) || is_forbidden(stop, found))
        return;
    /* Programs open the directories around their files, to flush them or to come back. */
    bool around = mb_exists(found) && S_ISDIR(spot->status.st_mode) && stop->row->op == MB_OP_OPEN;
    if ((!is_known_tool(stop) || around || is_probe(stop, spot->path)) &&
        !is_named(stop->monitor->charge, spot->path)) {
        if (!around && is_recipes_write(stop, spot->path))
            mb_lose(stop, MB_LOSS_IF_FAILED, spot->path, rights);
        return;
    }
    /* Many try O_RDWR first, and O_RDONLY if that fails. */
    bool may_do_without = mb_exists(found) && lacking == MB_WRITE &&
                          (stop->intent & MB_READ || mb_has_arg(stop, 'h'));
    mb_lose(stop, may_do_without ? MB_LOSS_IF_FAILED : MB_LOSS_REFUSED, spot->path, rights);
    if (lacking & MB_READ && mb_exists(found))
        freeze(stop);
}

int mb_note_verdict(const struct mb_stop *stop, const struct mb_found *found, unsigned rights,
                    int result)
{
    if (result < 0) {
        note_denial(stop, found, rights);
        return result;
    }
    const struct stat *status = &found->spot.status;
    enum mb_op op = stop->row->op;
    if (!(rights & MB_WRITE) || found->spot.layer != NULL ||
        (op == MB_OP_OPEN && mb_exists(found) && (!S_ISREG(status->st_mode) || found->held != 0)))
        return result;
    /* A linker that fails removes the output that it has not yet written. */
    if (op == MB_OP_REMOVE && mb_exists(found) && S_ISREG(status->st_mode) && status->st_size == 0)
        return result;
    stop->monitor->charge->losses->updates |=
        op == MB_OP_OPEN && rights & MB_READ && !(mb_flags(stop) & (O_TRUNC | O_EXCL));
    return may_change(stop);
}
