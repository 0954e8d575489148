#include "inspect/learn/access_log.h"

#include "base/fd.h"
#include "base/text.h"
#include "cli/run/features.h"

enum { BUCKETS = 1 << 16, REFUSALS_MAX = 8 };

static struct mb_use **bucket_of(const struct mb_access_log *access_log, const char *path)
{
    return &access_log->buckets[mb_text_hash(0, path, strlen(path)) % BUCKETS];
}

struct mb_use *mb_learn_log_find(const struct mb_access_log *access_log, const char *path)
{
    struct mb_use *use = *bucket_of(access_log, path);
    while (use != NULL && !mb_equal(use->path, path))
        use = use->same_hash;
    return use;
}

static struct mb_use *use_of(struct mb_access_log *access_log, const char *path)
{
    struct mb_use *use = mb_learn_log_find(access_log, path);
    if (use != NULL)
        return use;
    struct mb_use *parent =
        mb_equal(path, "/") ? NULL : use_of(access_log, mb_path_parent(access_log->arena, path));
    struct mb_use **bucket = bucket_of(access_log, path);
    use = MB_NEW(access_log->arena, struct mb_use);
    *use = (struct mb_use){parent, .same_hash = *bucket,
                           .path = mb_arena_copy(access_log->arena, path), .kind = MB_DIRECTORY};
    *bucket = use;
    if (parent != NULL) {
        *(parent->last_child ? &parent->last_child->next_sibling : &parent->first_child) = use;
        parent->last_child = use;
    }
    MB_PUSH(access_log->arena, &access_log->uses, use);
    return use;
}

void mb_learn_log_start(struct mb_arena *arena, const struct mb_launch *launch,
                        struct mb_access_log *access_log)
{
    *access_log = (struct mb_access_log){
        arena, launch, .buckets = mb_arena_alloc(arena, BUCKETS, sizeof(struct mb_use *))};
    access_log->root = use_of(access_log, "/");
}

static void note_once(struct mb_access_log *access_log, mb_strings *list, size_t most,
                      const char *text)
{
    MB_EACH(known, list)
        if (mb_equal(*known, text))
            return;
    if (list->count < most)
        MB_PUSH(access_log->arena, list, mb_arena_copy(access_log->arena, text));
}

static void note_refusal(struct mb_access_log *access_log, const char *verb, const char *target)
{
    MB_SCOPED_ARENA(arena);
    note_once(access_log, &access_log->refused, REFUSALS_MAX,
              mb_arena_format(&arena, "%s %s", verb, target));
}

/* Every box starts its own program, so those execs call for no right. */
static bool is_launch(struct mb_access_log *access_log, const char *path)
{
    struct stat status;
    bool next = access_log->launched < access_log->launch->count && stat(path, &status) == 0 &&
                mb_same_file(&status, &access_log->launch->files[access_log->launched]);
    access_log->launched += next;
    return next;
}

static void note_doer(struct mb_access_log *access_log, const struct mb_audit_event *event,
                      struct mb_use *use)
{
    struct mb_helper_process *runner = &access_log->runners[(unsigned)event->process % MB_RUNNERS];
    if (event->rights & MB_EXEC)
        *runner = (struct mb_helper_process){event->process, use};
    else if (runner->process == event->process)
        *(event->rights & MB_WRITE ? &use->writer : &use->reader) = runner->helper;
}

static void note_file(struct mb_access_log *access_log, const struct mb_audit_event *event)
{
    if (event->private_file || mb_is_memory_file(event->target)) {
        access_log->runs_scratch = access_log->runs_scratch || event->rights & MB_EXEC;
        return;
    }
    if (!event->allowed) {
        if (event->rights & MB_WRITE && !mb_starts_with(event->target, "/proc/"))
            note_refusal(access_log, "change", event->target);
        return;
    }
    if (event->rights & MB_EXEC && is_launch(access_log, event->target))
        return;
    if (access_log->uses.count >= MB_USES_MAX) {
        access_log->overflowed = true;
        return;
    }
    struct mb_use *use = use_of(access_log, event->target);
    if (use->rights == 0)
        use->kind = event->kind;
    use->rights |= event->rights;
    use->entry = use->entry || event->entry;
    note_doer(access_log, event, use);
}

static void note_peer(struct mb_access_log *access_log, const struct mb_audit_event *event)
{
    MB_EACH(peer, &access_log->peers)
        if (peer->act == event->act && peer->protocol == event->protocol &&
            peer->endpoint.port == event->peer.port &&
            memcmp(&peer->endpoint.address, &event->peer.address, sizeof event->peer.address) == 0)
            return;
    if (access_log->peers.count == MB_PEERS_MAX) {
        access_log->overflowed = true;
        return;
    }
    const char *name =
        event->target[0] != '\0' ? mb_arena_copy(access_log->arena, event->target) : NULL;
    MB_PUSH(access_log->arena, &access_log->peers,
            (struct mb_peer){event->act, event->protocol, event->peer, name});
}

void mb_learn_log_event(void *context, const struct mb_audit_event *event)
{
    struct mb_access_log *access_log = context;
    enum mb_feature feature = mb_feature_of_event(event, NULL);
    if (feature != MB_FEATURE_COUNT)
        access_log->features |= mb_feature_bit(feature);
    else if (event->act == MB_ACT_FILE)
        note_file(access_log, event);
    else if (event->act == MB_ACT_CALL)
        note_refusal(access_log, "make the system call", event->target);
    else if (event->act == MB_ACT_UNIX && event->allowed)
        note_once(access_log, &access_log->sockets, MB_PEERS_MAX, event->target);
    else if (event->act == MB_ACT_CONNECT || event->act == MB_ACT_ACCEPT ||
             event->act == MB_ACT_LISTEN)
        note_peer(access_log, event);
}
