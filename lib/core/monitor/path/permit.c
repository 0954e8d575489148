/* The questions that every file operation asks of a verdict. */
#include "core/monitor/audit.h"
#include "core/monitor/domains.h"
#include "core/monitor/losses/loss.h"

void mb_note_dot_file(const struct mb_stop *stop, const struct mb_found *found, unsigned rights)
{
    const struct mb_spot *spot = &found->spot;
    const struct mb_verdict *verdict = &spot->verdict;
    if (!(rights & verdict->excepted & ~verdict->rights & ~verdict->denied) || spot->layer != NULL)
        return;
    MB_OWNED_FD real = mb_pin_real(stop->task->cell->ground, spot->path);
    if (real >= 0)
        mb_lose(stop, MB_LOSS_DOT_FILE, spot->path, MB_READ | (rights & MB_USE));
}

int mb_permit(const struct mb_stop *stop, const struct mb_found *found, unsigned rights)
{
    bool allowed = !(rights & ~(found->spot.verdict.rights | found->held));
    if (!allowed && !found->nameless)
        mb_note_dot_file(stop, found, rights);
    /* An editor whose save fails may still exit with 0. */
    const struct mb_node *node = found->spot.verdict.node;
    if (!allowed && rights & MB_WRITE && node != NULL && node->marks & MB_UNWRITTEN)
        mb_lose(stop, MB_LOSS_REFUSED, found->spot.path, MB_READ | MB_WRITE);
    return mb_witness_file(stop, found, rights, false, allowed ? 0 : -EACCES);
}

/* A link would lead a later reader of a protected name somewhere else. */
static bool may_be_link(const struct mb_verdict *verdict)
{
    return !verdict->pinned && !verdict->in_denied_pattern &&
           (verdict->node == NULL || !(verdict->node->marks & MB_STANDS_IN));
}

static int permit_entry(const struct mb_stop *stop, const struct mb_found *found, enum mb_kind kind,
                        enum mb_entry needed)
{
    struct mb_verdict verdict = found->spot.verdict;
    mb_decide_kind(&verdict, kind);
    bool allowed = !found->nameless && verdict.entry >= needed &&
                   (kind != MB_SYMLINK || may_be_link(&verdict));
    return mb_witness_file(stop, found, stop->intent | MB_WRITE, true, allowed ? 0 : -EACCES);
}

int mb_permit_entry(const struct mb_stop *stop, const struct mb_found *found, enum mb_kind kind)
{
    return permit_entry(stop, found, kind, kind == MB_SYMLINK ? MB_ENTRY_LINK : MB_ENTRY_SINGLE);
}

int mb_permit_arrival(const struct mb_stop *stop, const struct mb_found *from,
                      const struct mb_found *to)
{
    enum mb_kind kind = mb_kind_of(from->spot.status.st_mode);
    /* Where the program can make no link, one that it finds is the user's, and may be renamed. */
    if (from->spot.verdict.entry == MB_ENTRY_SINGLE)
        return permit_entry(stop, to, kind, MB_ENTRY_SINGLE);
    return mb_permit_entry(stop, to, kind);
}

void mb_adopt_umask(const struct mb_stop *stop)
{
    long long mask = mb_task_status(stop->monitor, stop->task->tid, "Umask", 8);
    umask(mask >= 0 ? (mode_t)mask : S_IRWXG | S_IRWXO);
}

int mb_prepare_entry(const struct mb_stop *stop, const struct mb_found *found, enum mb_kind kind)
{
    if (mb_exists(found))
        return -EEXIST;
    if (found->slash && kind != MB_DIRECTORY)
        return -ENOENT;
    MB_TRY(mb_permit_entry(stop, found, kind));
    int directory = mb_spot_directory(stop->task->cell->ground, &found->spot, true);
    if (kind != MB_SYMLINK)
        mb_adopt_umask(stop);
    return directory;
}

/* Where opening is left to the floor: will the kernel find this new name, and let it be read? */
static bool floor_finds(const struct mb_cell *cell, const struct mb_found *found)
{
    char parent[PATH_MAX];
    snprintf(parent, sizeof parent, "%s", found->spot.path);
    if (found->spot.layer != NULL)
        return mb_path_beneath(parent, MB_OWN_SCRATCH) != NULL;
    mb_path_pop(parent);
    return found->spot.verdict.entry == MB_ENTRY_FREE &&
           mb_decide(cell->ground->policy, parent).rights & MB_READ;
}

int mb_changed(const struct mb_stop *stop, const struct mb_found *found, int result)
{
    struct mb_view *view = mb_view_of(stop);
    const struct mb_node *node = found->spot.verdict.node;
    struct mb_cell *cell = stop->task->cell;
    if (result >= 0 && view == NULL && !(cell->stops & MB_STOP_READ) && !floor_finds(cell, found))
        mb_cell_tighten(stop->monitor, cell);
    if (result < 0 || view == NULL)
        return result;
    if (node != NULL && node->marks & MB_STANDS_IN)
        (void)mb_view_refresh(view);
    else
        (void)mb_view_update(view, found->spot.path);
    return result;
}
