/* Why a file may, or may not, be read, written, run or seen. */
#include "inspect/explain/why.h"

#include "base/quote.h"
#include "base/text.h"
#include "core/config/parse/item.h"
#include "core/vfs/image.h"
#include "inspect/explain/clauses.h"
#include "inspect/explain/route.h"
#include "output/print.h"

#include <fcntl.h>
#include <stdlib.h>

static const struct mb_loc inherited_rule = {"(built in: an inherited descriptor)"};
static const struct mb_loc own_processes = {"(built in: the box's own processes)"};
static const struct mb_loc own_scratch = {"(built in: scratch space)"};
static const struct mb_loc on_the_way = {
    "(built in: the way to a grant, or to the current directory)"};

struct question {
    const struct mb_run_spec *spec;
    struct mb_arena *arena;
    unsigned right;
    struct mb_passage route;
    struct mb_answer *answer;
};

static void note(const struct question *q, const char *text)
{
    MB_PUSH(q->arena, &q->answer->notes, text);
}

static void decide(const struct question *q, bool allowed, const struct mb_loc *at)
{
    q->answer->allowed = allowed;
    q->answer->at = at;
}

static void offer_rule(const struct question *q, const char *path)
{
    const char *right =
        q->right == MB_EXEC ? "read,exec" : mb_right_names(q->arena, q->right).items[0];
    /* The directories that are missing on the way to an output must be made too. */
    while (q->right == MB_WRITE && access(mb_path_parent(q->arena, path), F_OK) < 0 &&
           errno == ENOENT)
        path = mb_path_parent(q->arena, path);
    q->answer->cure =
        mb_arena_format(q->arena, "path allow %s %s", right, mb_quote_for_box(q->arena, path));
}

static void judge_descriptor(const struct question *q)
{
    q->answer->target = mb_arena_format(q->arena, "/dev/fd/%d", q->route.descriptor);
    MB_EACH(inherited, &q->spec->grant.inherited)
        if (inherited->fd == q->route.descriptor)
            decide(q, (inherited->rights | MB_STAT) & q->right, &inherited_rule);
    note(q, q->answer->at != NULL ? "a descriptor has the rights that it was opened with"
                                  : "the program does not inherit that descriptor");
}

/* The question is about the real file, so a private one counts only where there is no other. */
static void judge_private(const struct question *q)
{
    const struct mb_passage *route = &q->route;
    if (route->layer->marks & MB_PRIVATE_TEMPS) {
        if (q->right == MB_WRITE)
            note(q, "it can make only a private file of this name, which is rescued at the end");
    } else if (route->kind != MB_MISSING) {
        note(q, "the program has a private directory here, and the real file is hidden from it");
    } else {
        decide(q, route->verdict.rights & q->right, &own_scratch);
        note(q, "the name is private: it holds only what the program puts there, until the end");
        return;
    }
    offer_rule(q, route->path);
}

/* The line whose grant of writing would have covered the path, had it been safe. */
static void blame_dropped_grant(const struct question *q)
{
    MB_EACH(line, &q->spec->selected.box.paths) {
        char real[PATH_MAX];
        const char *name = line->name.path, *cwd = q->spec->command.cwd;
        if (!line->allow || !(line->rights & MB_WRITE) || (name[0] != '/' && cwd == NULL))
            continue;
        const char *written = mb_path_normalise(q->arena, mb_path_join(q->arena, cwd, name));
        if (mb_path_beneath(q->route.path, realpath(name, real) ? real : written) == NULL &&
            !mb_equal(q->route.asked, written))
            continue;
        const char *opening = mb_arena_format(q->arena, "writing to %s was not granted", name);
        MB_EACH(sentence, &q->spec->grant.dropped) {
            if (mb_starts_with(*sentence, opening)) {
                q->answer->at = line->at;
                note(q, *sentence);
                return;
            }
        }
    }
}

static bool is_launched(const struct question *q)
{
    const struct mb_launch *launch = &q->spec->grant.launch;
    for (int i = 0; i < launch->count && q->route.kind == MB_REGULAR; i++)
        if (mb_same_file(&launch->files[i], &q->route.status))
            return !(q->route.verdict.denied & MB_EXEC);
    return false;
}

/* What a program may do though no rule gives the right. */
static void judge_unruled(const struct question *q)
{
    const struct mb_passage *route = &q->route;
    const struct mb_node *node = route->verdict.node;
    unsigned marks = node != NULL ? node->marks : 0;
    if ((marks & MB_PRIVATE_DIR) == MB_TEMPORARY && q->right != MB_EXEC) {
        decide(q, true, &own_scratch);
        note(q, "the program has a private directory here, removed at the end");
    } else if (route->verdict.rights & q->right) {
        decide(q, true, marks & MB_PROCESSES ? &own_processes : &own_scratch);
    } else if (q->right == MB_STAT && mb_verdict_is_visible(&route->verdict, route->kind)) {
        decide(q, true, &on_the_way);
    } else {
        if (q->right == MB_READ && route->verdict.openable)
            note(q, marks & MB_START
                        ? "the program starts here, and can list only the names that it may see "
                          "anyway"
                        : "the program can list only the names here that it may use anyway");
        if (route->verdict.excepted & q->right)
            note(q, "a directory that you did not type stops short of the home's dot files");
        if (q->right == MB_EXEC && is_launched(q))
            note(q, "mapbox starts it once, but the program cannot run it again");
        offer_rule(q, route->path);
    }
}

static void judge_real(const struct question *q, const struct mb_rule *rule)
{
    const struct mb_passage *route = &q->route;
    const struct mb_node *node = route->verdict.node;
    if (rule == NULL) {
        judge_unruled(q);
        return;
    }
    decide(q, route->verdict.rights & q->right, rule->at);
    if (q->right == MB_WRITE && route->kind == MB_MISSING &&
        route->verdict.entry == MB_ENTRY_FIXED) {
        q->answer->allowed = false;
        note(q, "it does not exist, and there is no directory in which the program may make it");
    } else if (route->verdict.lent & q->right) {
        note(q, "a companion of a single file is granted only as a regular file");
    } else if (q->right == MB_WRITE && node != NULL && node->marks & MB_SINGLE) {
        note(q,
             node->marks & MB_LINKABLE
                 ? "a single file: it can be made, replaced and removed, and may be a link"
                 : "a single file: it can be made, replaced and removed, but cannot become a link");
    } else if (q->right != MB_WRITE && route->kind == MB_MISSING) {
        note(q, "there is no such file now");
    }
    int mode = q->right == MB_READ ? R_OK : q->right == MB_WRITE ? W_OK : X_OK;
    q->answer->closed =
        faccessat(AT_FDCWD, route->path, q->right == MB_STAT ? F_OK : mode, AT_EACCESS) < 0 &&
        errno == EACCES;
}

static void judge(const struct question *q)
{
    const struct mb_passage *route = &q->route;
    const struct mb_rule *rule = mb_deciding_rule(q->spec->grant.policy, route->path, q->right);
    if (route->descriptor >= 0) {
        judge_descriptor(q);
    } else if (route->foreign) {
        decide(q, false, &own_processes);
        note(q, "processes outside the box are hidden");
    } else if (route->redirect != NULL && route->redirect->target == NULL) {
        decide(q, route->verdict.rights & q->right, route->redirect->at);
        note(q, "the program finds a cut-down copy, which it can only read, and not the real file");
    } else if (rule != NULL && !rule->allow && q->right == MB_STAT &&
               mb_verdict_is_visible(&route->verdict, route->kind)) {
        decide(q, true, &on_the_way);
    } else if (rule != NULL && !rule->allow) {
        decide(q, false, rule->at);
    } else if (route->layer != NULL) {
        judge_private(q);
    } else {
        judge_real(q, rule);
    }
    if (route->verdict.spared & (q->right | MB_STAT) && (rule == NULL || rule->allow))
        note(q, q->answer->allowed ? "a deny line excepts it"
                                   : "a deny line excepts it, but that alone allows nothing");
    if (!q->answer->allowed && q->right == MB_WRITE && q->spec->grant.dropped.count > 0)
        blame_dropped_grant(q);
}

static void judge_way(const struct question *q)
{
    const struct mb_passage *route = &q->route;
    if (route->redirect != NULL && route->redirect->target != NULL)
        note(q, mb_arena_format(q->arena, "%s is renamed by: %s", route->asked,
                                mb_line_text(q->arena, route->redirect->at)));
    else if (route->descriptor < 0 &&
             !mb_equal(mb_path_normalise(q->arena, route->asked), q->answer->target))
        note(q, mb_arena_format(q->arena, "%s leads there", route->asked));
    if (route->barrier == NULL || (!q->answer->allowed && q->answer->cure == NULL))
        return;
    const struct mb_rule *rule = mb_deciding_rule(q->spec->grant.policy, route->barrier, MB_STAT);
    bool denied = rule != NULL && !rule->allow;
    decide(q, false, denied ? rule->at : NULL);
    note(q, mb_arena_format(q->arena, "the way leads through %s, which is hidden", route->barrier));
    q->answer->cure = NULL;
    if (!denied)
        offer_rule(q, route->asked);
}

static bool keeps_box(const struct question *q)
{
    struct stat status;
    MB_EACH(kept, &q->spec->selected.box.keepbox_paths)
        if (stat(kept->path, &status) == 0 && mb_same_file(&status, &q->route.status))
            return true;
    return false;
}

static void judge_child(const struct question *q)
{
    const struct mb_run_spec *spec = q->spec;
    const struct mb_loc *childbox = spec->selected.box.childbox;
    if (childbox == NULL || keeps_box(q))
        return;
    const char *const argv[] = {q->route.asked, NULL};
    struct mb_command command = {argv, q->route.asked, q->route.path, spec->command.cwd};
    struct mb_selected_box child;
    struct mb_err err;
    if (mb_box_select_child(q->arena, spec->config, &command, &spec->selected, &child, &err) == 0) {
        note(q, mb_arena_format(q->arena, "as a child it gets the type %s, cut down to this box",
                                child.type));
        return;
    }
    decide(q, false, childbox);
    note(q, mb_arena_copy(q->arena, err.what));
}

static int ask(struct question *q, const char *name, int depth, struct mb_err *err);

static int judge_interpreter(const struct question *q, int depth, struct mb_err *err)
{
    struct mb_image image;
    MB_OWNED_FD fd = open(q->route.path, O_PATH | O_CLOEXEC);
    if (depth == MB_SCRIPT_DEPTH_MAX || mb_image_read(fd, &image) < 0 ||
        image.kind != MB_IMAGE_SCRIPT || image.interpreter[0] == '\0')
        return 0;
    struct mb_answer other;
    const char *name = mb_arena_copy(q->arena, image.interpreter);
    MB_TRY(ask(&(struct question){q->spec, q->arena, MB_EXEC, .answer = &other}, name, depth + 1,
               err));
    if (other.allowed)
        return 0;
    decide(q, false, other.at);
    note(q,
         mb_arena_format(q->arena, "it is a script, and its interpreter %s may not be run", name));
    q->answer->cure = other.cure;
    return 0;
}

/* `depth` counts the #! lines that led here. */
static int ask(struct question *q, const char *name, int depth, struct mb_err *err)
{
    MB_TRY(mb_route_find(q->spec, q->spec->grant.policy, name,
                         q->right == MB_WRITE ? MB_WRITE : MB_READ, &q->route, err));
    const char *own =
        mb_path_beneath(q->route.path, mb_arena_format(q->arena, "/proc/%d", getpid()));
    *q->answer = (struct mb_answer){.target = q->route.path};
    if (own != NULL)
        q->answer->target =
            mb_path_normalise(q->arena, mb_arena_format(q->arena, "/proc/self/%s", own));
    judge(q);
    judge_way(q);
    if (q->right != MB_EXEC || !q->answer->allowed || q->route.kind != MB_REGULAR)
        return 0;
    MB_TRY(judge_interpreter(q, depth, err));
    if (depth == 0 && q->answer->allowed)
        judge_child(q);
    return 0;
}

int mb_why_judge_file(const struct mb_run_spec *spec, unsigned right, const char *name,
                      struct mb_answer *answer, struct mb_err *err)
{
    struct question q = {spec, spec->arena, right, .answer = answer};
    const char *program = right == MB_EXEC
                              ? mb_search_path(q.arena, spec->dirs.search, spec->command.cwd, name)
                              : NULL;
    return ask(&q, program != NULL ? program : name, 0, err);
}
