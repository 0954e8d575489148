/* The contracts are in ACSL; effective_spec.h defines their terms. */
#include "core/policy/effective.h"

#include "core/policy/effective_spec.h"

/*@ assigns \nothing;
    ensures RIGHTS_ARE(\result, HAS(rights, right) || (condition && HAS(more, right))); */
static unsigned add_if(unsigned rights, bool condition, unsigned more)
{
    return condition ? rights | more : rights;
}

/* ---- Child boxes ---- */

/*@ requires \valid_read(verdict);
    assigns \nothing;
    ensures \result <==> VISIBLE(*verdict, kind); */
bool mb_verdict_is_visible(const struct mb_verdict *verdict, enum mb_kind kind)
{
    return verdict->rights != 0 || (verdict->traversable && kind == MB_DIRECTORY) ||
           (verdict->link && kind == MB_SYMLINK);
}

/*@ requires \valid_read(verdict);
    assigns \nothing;
    ensures \result <==> OPENS(*verdict); */
static bool opens(const struct mb_verdict *verdict)
{
    return verdict->openable || verdict->rights & MB_READ;
}

/*@ requires \valid_read(own) && \valid_read(parent);
    assigns \nothing;
    ensures rights: EACH_RIGHT(HAS(\result.rights, right) <==>
                               HAS(own->rights, right) && HAS(parent->rights, right));
    ensures denied: EACH_RIGHT(HAS(\result.denied, right) <==>
                               HAS(own->denied, right) || HAS(parent->denied, right));
    ensures entry: \result.entry <= own->entry && \result.entry <= parent->entry;
    ensures traversable: \result.traversable ==>
        VISIBLE(*own, MB_DIRECTORY) && VISIBLE(*parent, MB_DIRECTORY);
    ensures link: \result.link ==> VISIBLE(*own, MB_SYMLINK) && VISIBLE(*parent, MB_SYMLINK);
    ensures openable: \result.openable ==> OPENS(*own) && OPENS(*parent);
    ensures immovable: own->immovable || parent->immovable ==> \result.immovable; */
struct mb_verdict mb_verdict_intersect(const struct mb_verdict *own,
                                       const struct mb_verdict *parent)
{
    bool traversable =
        mb_verdict_is_visible(own, MB_DIRECTORY) && mb_verdict_is_visible(parent, MB_DIRECTORY);
    bool link = mb_verdict_is_visible(own, MB_SYMLINK) && mb_verdict_is_visible(parent, MB_SYMLINK);
    bool openable = opens(own) && opens(parent);
    return (struct mb_verdict){
        .rights = own->rights & parent->rights,
        .denied = own->denied | parent->denied,
        .lent = own->lent | parent->lent,
        .excepted = own->excepted | (parent->excepted & own->rights),
        .excepted_below = own->excepted_below | parent->excepted_below,
        .spared = own->spared | parent->spared,
        .spared_below = own->spared_below | parent->spared_below,
        .entry = own->entry < parent->entry ? own->entry : parent->entry,
        .traversable = traversable,
        .link = link,
        .openable = openable,
        .immovable = own->immovable || parent->immovable,
        .in_denied_pattern = own->in_denied_pattern || parent->in_denied_pattern,
        .allowed_below = own->allowed_below | parent->allowed_below,
        .denied_below = own->denied_below | parent->denied_below,
        .special_below = own->special_below || parent->special_below,
        .patterned =
            own->patterned || parent->patterned || (own->rights != 0 && parent->traversable),
        .node = own->node,
        .in_private_dir = own->in_private_dir || parent->in_private_dir,
        .redirected = own->redirected || parent->redirected,
    };
}

/*@ requires READABLE_CHAIN;
    assigns \nothing;
    ensures read: HAS(\result, MB_READ) <==> ALL_GIVE(0, MB_READ);
    ensures write: HAS(\result, MB_WRITE) <==> ALL_GIVE(0, MB_WRITE);
    ensures stat: HAS(\result, MB_STAT) <==> ALL_GIVE(0, MB_STAT);
    ensures exec: HAS(\result, MB_EXEC) <==> runs(chain, 0, count);
    ensures no_shell: HAS(\result, MB_EXEC) && NO_SHELL(0) ==> ALL_GIVE(0, MB_EXEC); */
static unsigned chain_rights(const struct mb_box_verdict *chain, int count)
{
    /* What holds of the boxes so far, from the outermost inwards. */
    bool read = true, write = true, stat = true, exec = true, exec_denied = false;
    /*@ loop invariant 0 <= done <= count && (done == count ==> exec);
        loop invariant read: read <==> ALL_GIVE(done, MB_READ);
        loop invariant write: write <==> ALL_GIVE(done, MB_WRITE);
        loop invariant stat: stat <==> ALL_GIVE(done, MB_STAT);
        loop invariant denied: !exec_denied <==> NONE_DENIES(done, MB_EXEC);
        loop invariant exec: done < count ==> (exec <==> runs(chain, done, count));
        loop invariant no_shell: exec && NO_SHELL(done) ==> ALL_GIVE(done, MB_EXEC);
        loop assigns done, read, write, stat, exec, exec_denied; */
    for (int done = count; done > 0; done--) {
        const struct mb_box_verdict *next = &chain[done - 1];
        //@ assert READABLE_BOX(done - 1);
        unsigned rights = next->verdict.rights;
        exec = rights & MB_EXEC && (exec || (next->own_exec && read && !exec_denied));
        exec_denied = exec_denied || next->verdict.denied & MB_EXEC;
        read = read && rights & MB_READ;
        write = write && rights & MB_WRITE;
        stat = stat && rights & MB_STAT;
    }
    unsigned rights = add_if(add_if(0, read, MB_READ), write, MB_WRITE);
    return add_if(add_if(rights, stat, MB_STAT), exec, MB_EXEC);
}

/* Not proved, and trusted only to write nothing: its result's rights are replaced. */
/*@ assigns \nothing; */
static struct mb_verdict intersect_all(const struct mb_box_verdict *chain, int count)
{
    struct mb_verdict verdict = chain[count - 1].verdict;
    for (int box = count - 2; box >= 0; box--)
        verdict = mb_verdict_intersect(&chain[box].verdict, &verdict);
    return verdict;
}

/* A child never gains a right: reading, writing and stat need the consent of every box. So does
 * running, with the one exception that `runs` spells out. */
/*@ requires READABLE_CHAIN;
    assigns \nothing;
    ensures read: HAS(\result.rights, MB_READ) <==> ALL_GIVE(0, MB_READ);
    ensures write: HAS(\result.rights, MB_WRITE) <==> ALL_GIVE(0, MB_WRITE);
    ensures stat: HAS(\result.rights, MB_STAT) <==> ALL_GIVE(0, MB_STAT);
    ensures exec: HAS(\result.rights, MB_EXEC) <==> runs(chain, 0, count);
    ensures no_shell: HAS(\result.rights, MB_EXEC) && NO_SHELL(0) ==> ALL_GIVE(0, MB_EXEC); */
struct mb_verdict mb_verdict_of_chain(const struct mb_box_verdict *chain, int count)
{
    struct mb_verdict verdict = intersect_all(chain, count);
    verdict.rights = chain_rights(chain, count);
    return verdict;
}

/*@ requires \valid_read(verdict);
    assigns \nothing;
    ensures \result <==> !HAS(verdict->denied, MB_EXEC) &&
        (own_exec ? HAS(parent_rights, MB_READ) : HAS(parent_rights, MB_EXEC)); */
bool mb_may_launch(const struct mb_verdict *verdict, unsigned parent_rights, bool own_exec)
{
    if (verdict->denied & MB_EXEC)
        return false;
    return own_exec ? (parent_rights & MB_READ) != 0 : (parent_rights & MB_EXEC) != 0;
}

/* ---- Descriptors ---- */

/*@ assigns \nothing;
    ensures RIGHTS_ARE(\result, right == MB_STAT || (right == MB_READ && readable) ||
                                (right == MB_WRITE && writable)); */
unsigned mb_descriptor_rights(bool readable, bool writable)
{
    return add_if(add_if(MB_STAT, readable, MB_READ), writable, MB_WRITE);
}

/*@ requires \valid_read(verdict);
    assigns \nothing;
    ensures \result <==>
        EACH_RIGHT(HAS(rights, right) ==> HAS(verdict->rights, right) || HAS(inherited, right)); */
bool mb_may_use(const struct mb_verdict *verdict, unsigned inherited, unsigned rights)
{
    /* The rights are tested one by one so that provers can follow. */
    unsigned lacking = rights & ~(verdict->rights | inherited);
    return !(lacking & MB_READ || lacking & MB_WRITE || lacking & MB_EXEC || lacking & MB_STAT);
}

/*@ requires \valid_read(verdict);
    assigns \nothing;
    ensures \result <==> HAS(verdict->rights, MB_READ) || HAS(inherited, MB_READ) ||
                         (for_ls && HAS(verdict->excepted, MB_READ)); */
bool mb_may_read_xattrs(const struct mb_verdict *verdict, unsigned inherited, bool for_ls)
{
    return verdict->rights & MB_READ || inherited & MB_READ ||
           (for_ls && verdict->excepted & MB_READ);
}

/* ---- Directories ---- */

/*@ requires \valid(verdict) && READABLE_MARKS(*verdict);
    assigns verdict->rights;
    ensures RIGHTS_ARE(verdict->rights, HAS(\old(verdict->rights), right) ||
        ((right == MB_READ || right == MB_STAT) && !HAS(verdict->denied, right) &&
         verdict->traversable && MARKED(*verdict, MB_TEMPORARY))); */
void mb_allow_listing_temporary(struct mb_verdict *verdict)
{
    //@ ghost spell_out(MB_READ); spell_out(MB_STAT);
    if (verdict->node == NULL || !(verdict->node->marks & MB_TEMPORARY) || !verdict->traversable)
        return;
    if (!(verdict->denied & MB_READ))
        verdict->rights |= MB_READ;
    if (!(verdict->denied & MB_STAT))
        verdict->rights |= MB_STAT;
}

/*@ requires \valid_read(verdict);
    assigns \nothing;
    ensures \result <==> kind == MB_DIRECTORY && verdict->openable; */
bool mb_may_open_unread(const struct mb_verdict *verdict, enum mb_kind kind)
{
    return kind == MB_DIRECTORY && verdict->openable;
}

/*@ requires \valid_read(verdict) && READABLE_MARKS(*verdict);
    assigns \nothing;
    ensures \result <==> CREATES_PRIVATE(*verdict); */
bool mb_may_create_private(const struct mb_verdict *verdict)
{
    return verdict->node != NULL && verdict->node->marks & MB_PRIVATE_DIR &&
           !(verdict->denied & MB_WRITE);
}

/*@ requires \valid_read(verdict) && READABLE_MARKS(*verdict);
    assigns \nothing;
    ensures RIGHTS_ARE(\result, HAS(verdict->rights, right) || HAS(inherited, right) ||
        (right == MB_READ && verdict->openable) ||
        (right == MB_WRITE && CREATES_PRIVATE(*verdict))); */
unsigned mb_access_rights(const struct mb_verdict *verdict, unsigned inherited)
{
    //@ ghost spell_out(MB_READ); spell_out(MB_WRITE);
    unsigned rights = verdict->rights | inherited;
    if (verdict->openable)
        rights |= MB_READ;
    if (mb_may_create_private(verdict))
        rights |= MB_WRITE;
    return rights;
}

/* ---- Files that no path leads to ---- */

/* An anonymous file is the box's own, unless it was inherited. A deleted one keeps the rights of
 * its last name; but an inherited file was never private, whatever that name would now mean. */
/*@ assigns \nothing;
    ensures rights: RIGHTS_ARE(\result.rights,
        right == MB_STAT || (right == MB_READ && file.removed_directory) ||
        (file.anonymous ? !file.inherited && (right == MB_READ || right == MB_WRITE)
                        : HAS(file.last_rights, right) && !(file.inherited && file.private_name)));
    ensures \result.entry == MB_ENTRY_FIXED && !\result.openable && \result.node == \null; */
struct mb_verdict mb_verdict_of_nameless(struct mb_nameless file)
{
    unsigned rights = add_if(MB_STAT, file.removed_directory, MB_READ);
    if (file.anonymous)
        rights = add_if(rights, !file.inherited, MB_READ | MB_WRITE);
    else
        rights = add_if(rights, !(file.inherited && file.private_name), file.last_rights);
    return (struct mb_verdict){.rights = rights};
}

/*@ assigns \nothing;
    ensures \result.rights == (MB_READ | MB_STAT) && \result.entry == MB_ENTRY_FIXED; */
struct mb_verdict mb_verdict_of_synthetic(void)
{
    return (struct mb_verdict){.rights = MB_READ | MB_STAT};
}
