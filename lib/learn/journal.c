#include "learn/journal.h"

#include "base/fd.h"
#include "base/text.h"

enum { BUCKETS = 1 << 16, REFUSALS_MAX = 8 };

static struct mb_use **bucket_of(const struct mb_journal *journal, const char *path)
{
    return &journal->buckets[mb_hash(0, path, strlen(path)) % BUCKETS];
}

struct mb_use *mb_journal_find(const struct mb_journal *journal, const char *path)
{
    struct mb_use *use = *bucket_of(journal, path);
    while (use != NULL && !mb_equal(use->path, path))
        use = use->same_hash;
    return use;
}

static struct mb_use *use_of(struct mb_journal *journal, const char *path)
{
    struct mb_use *use = mb_journal_find(journal, path);
    if (use != NULL)
        return use;
    struct mb_use *parent =
        mb_equal(path, "/") ? NULL : use_of(journal, mb_path_parent(journal->arena, path));
    struct mb_use **bucket = bucket_of(journal, path);
    use = MB_NEW(journal->arena, struct mb_use);
    *use = (struct mb_use){parent, .same_hash = *bucket, .path = mb_copy(journal->arena, path),
                           .kind = MB_DIRECTORY};
    *bucket = use;
    if (parent != NULL) {
        *(parent->last_child ? &parent->last_child->next_sibling : &parent->first_child) = use;
        parent->last_child = use;
    }
    MB_PUSH(journal->arena, &journal->uses, use);
    return use;
}

void mb_journal_start(struct mb_arena *arena, const struct mb_launch *launch,
                      struct mb_journal *journal)
{
    *journal = (struct mb_journal){arena, launch,
                                   .buckets = mb_alloc(arena, BUCKETS, sizeof(struct mb_use *))};
    journal->root = use_of(journal, "/");
}

static void note_once(struct mb_journal *journal, mb_strings *list, size_t most, const char *text)
{
    MB_EACH(known, list)
        if (mb_equal(*known, text))
            return;
    if (list->count < most)
        MB_PUSH(journal->arena, list, mb_copy(journal->arena, text));
}

static void note_refusal(struct mb_journal *journal, const char *verb, const char *target)
{
    MB_SCOPED_ARENA(arena);
    note_once(journal, &journal->refused, REFUSALS_MAX, mb_format(&arena, "%s %s", verb, target));
}

/* Every box starts its own program, so those execs call for no right. */
static bool is_launch(struct mb_journal *journal, const char *path)
{
    struct stat status;
    bool next = journal->launched < journal->launch->count && stat(path, &status) == 0 &&
                mb_same_file(&status, &journal->launch->files[journal->launched]);
    journal->launched += next;
    return next;
}

static void note_doer(struct mb_journal *journal, const struct mb_deed *deed, struct mb_use *use)
{
    struct mb_runner *runner = &journal->runners[(unsigned)deed->process % MB_RUNNERS];
    if (deed->rights & MB_EXEC)
        *runner = (struct mb_runner){deed->process, use};
    else if (runner->process == deed->process)
        *(deed->rights & MB_WRITE ? &use->writer : &use->reader) = runner->helper;
}

static void note_file(struct mb_journal *journal, const struct mb_deed *deed)
{
    if (deed->private_file) {
        journal->runs_scratch = journal->runs_scratch || deed->rights & MB_EXEC;
        return;
    }
    if (!deed->allowed) {
        if (deed->rights & MB_WRITE && !mb_starts_with(deed->target, "/proc/"))
            note_refusal(journal, "change", deed->target);
        return;
    }
    if (deed->rights & MB_EXEC && is_launch(journal, deed->target))
        return;
    if (journal->uses.count >= MB_USES_MAX) {
        journal->overflowed = true;
        return;
    }
    struct mb_use *use = use_of(journal, deed->target);
    if (use->rights == 0)
        use->kind = deed->kind;
    use->rights |= deed->rights;
    use->entry = use->entry || deed->entry;
    note_doer(journal, deed, use);
}

static void note_peer(struct mb_journal *journal, const struct mb_deed *deed)
{
    MB_EACH(peer, &journal->peers)
        if (peer->act == deed->act && peer->protocol == deed->protocol &&
            peer->endpoint.port == deed->peer.port &&
            memcmp(&peer->endpoint.address, &deed->peer.address, sizeof deed->peer.address) == 0)
            return;
    if (journal->peers.count == MB_PEERS_MAX) {
        journal->overflowed = true;
        return;
    }
    const char *name = deed->target[0] != '\0' ? mb_copy(journal->arena, deed->target) : NULL;
    MB_PUSH(journal->arena, &journal->peers,
            (struct mb_peer){deed->act, deed->protocol, deed->peer, name});
}

void mb_journal_note(void *context, const struct mb_deed *deed)
{
    struct mb_journal *journal = context;
    if (deed->act == MB_ACT_FILE)
        note_file(journal, deed);
    else if (deed->act == MB_ACT_CALL)
        note_refusal(journal, "make the system call", deed->target);
    else if (deed->act == MB_ACT_UNIX && deed->allowed)
        note_once(journal, &journal->sockets, MB_PEERS_MAX, deed->target);
    else if (deed->act == MB_ACT_CONNECT || deed->act == MB_ACT_ACCEPT ||
             deed->act == MB_ACT_LISTEN)
        note_peer(journal, deed);
}
