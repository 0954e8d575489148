/* The meaning of a box: plain data, and one pure function that judges a path.
 *
 * Rules hang on a tree of names, so that a verdict costs the path's depth however many rules there
 * are. Every path here is clean (base/path.h) and resolved: it holds no symbolic link, except
 * perhaps its last component. */
#ifndef MB_CORE_POLICY_POLICY_H
#define MB_CORE_POLICY_POLICY_H

#include "base/path.h"
#include "core/policy/net.h"
#include "core/policy/rights.h"

#include <stdint.h>

/* Names that one rule does not cover, with all that is beneath them. */
struct mb_exception {
    const struct mb_exception *next;
    const char *pattern; /* relative to the rule's node */
};

struct mb_rule {
    const struct mb_rule *next;
    const char *pattern;     /* NULL: the node and all beneath it; else relative to the node */
    const struct mb_loc *at; /* never NULL */
    uint8_t rights;
    bool allow;
    /* A deny's come from `except`. An allow's are the home's dot files (compile/dot_files.c). */
    const struct mb_exception *except;
};

/* What a name was when the policy was made. */
enum mb_kind { MB_UNSEEN, MB_MISSING, MB_DIRECTORY, MB_SYMLINK, MB_REGULAR, MB_SPECIAL };

/* Terms:
 * - A *single file* is an output in a directory that the box cannot write, such as gzip's x.gz. Its
 *   *companions* are x.gz.lock and the like (mb_companions).
 * - In a *private directory*, a new name that no rule grants is a *private file*: the program can
 *   make and use it, but it is stored elsewhere (core/vfs/vfs.h), and nobody else sees it there.
 * - A *redirect* makes a name lead to another file, as a `rename` line asks. */
enum mb_node_mark {
    MB_TRAVERSABLE = 1,    /* a directory to pass through and stat */
    MB_SHOWN_LINK = 2,     /* a symbolic link to follow and read */
    MB_SINGLE = 4,         /* a single file: it can be made and removed, but not as a link */
    MB_MOVABLE = 8,        /* the same for a directory, which has no companions */
    MB_PRIVATE_TEMPS = 16, /* holds a single file; its private files are rescued at the end */
    MB_TEMPORARY = 32,     /* /tmp or its like; its private files are removed at the end */
    MB_PROCESSES = 64,     /* /proc: it can be listed, and holds the box's own processes */
    MB_REDIRECT_TARGET = 128,
    MB_START = 256,      /* the first current directory: see mb_verdict.openable */
    MB_LINKABLE = 512,   /* with MB_SINGLE or MB_MOVABLE: this name may become a link after all */
    MB_UNWRITTEN = 1024, /* an output is a link to it, and writing through that was not granted */
    MB_OPENABLE = 2048,  /* outputs are named by a pattern here: see mb_verdict.openable */
    MB_ANCESTOR = 4096,  /* above a grant, in a box that builds: see mb_verdict.openable */
    MB_PRIVATE_DIR = MB_PRIVATE_TEMPS | MB_TEMPORARY,
};

/* The temporary directory that HOME and TMPDIR name when /tmp is not wholly private. */
#define MB_OWN_SCRATCH "/.scratch"

/* What the program finds under a name instead of the real file. */
struct mb_redirect {
    const char *target;  /* another file, as if by an invisible link; or NULL */
    const char *content; /* if there is no target: the text of a read-only file */
    const struct mb_loc *at;
    unsigned modes; /* the uses that it serves: MB_READ, MB_WRITE or both */
};

struct mb_node {
    struct mb_node *parent, *first_child, *next_sibling, *same_hash;
    const struct mb_rule *rules;
    const struct mb_redirect *redirect;
    uint16_t marks;
    uint8_t kind;
    uint8_t allowed_below, denied_below; /* all that the rules on descendants name */
    bool special_below; /* a descendant is a private directory, /proc or a redirect */
    char name[];
};

struct mb_policy {
    struct mb_arena *arena;
    struct mb_node *root;
    struct mb_node **buckets;
    size_t bucket_count, node_count;
    bool scratch_exec; /* programs in the private scratch space may run */
    /* `tolerate metadata`: it changes no verdict, but a plan need not hide what no rule grants. */
    bool tolerates_metadata;
};

/* ---- Building ---- */

struct mb_policy *mb_policy_new(struct mb_arena *arena);
/* Finds or makes a node. A node alone changes no verdict. */
struct mb_node *mb_policy_child(struct mb_policy *policy, struct mb_node *parent,
                                struct mb_part name);
struct mb_node *mb_policy_node(struct mb_policy *policy, const char *path);
/* An allow rule also marks the directories above its node MB_TRAVERSABLE. */
void mb_policy_add(struct mb_policy *policy, struct mb_node *node, struct mb_rule rule);
/* So do these. */
void mb_policy_mark(struct mb_node *node, unsigned marks);
void mb_policy_redirect(struct mb_policy *policy, struct mb_node *node,
                        struct mb_redirect redirect);

const struct mb_exception *mb_exception_new(struct mb_arena *arena, const char *pattern,
                                            const struct mb_exception *next);
/* Adds to `*list`, for a rule on the node of `base`, an exception for the absolute `path` and the
 * `pattern` beneath it, if any. False if that would need a pattern of too many components. */
bool mb_exception_add(struct mb_arena *arena, const struct mb_exception **list, const char *base,
                      const char *path, const char *pattern);

/* ---- Asking ---- */

const struct mb_node *mb_policy_find(const struct mb_policy *policy, const struct mb_node *parent,
                                     struct mb_part name);
/* False if the path is too long. */
bool mb_node_path(const struct mb_node *node, char path[PATH_MAX]);
/* The next node of a walk that visits every parent before its children; NULL at the end. */
struct mb_node *mb_node_next(const struct mb_node *node);

/* The endings of the regular files that a single-file grant takes in, with a final NULL. */
extern const char *const mb_companions[];

/* What may happen to a name itself, in the directory that holds it. */
enum mb_entry {
    MB_ENTRY_FIXED,  /* nothing */
    MB_ENTRY_SINGLE, /* it can be made, replaced and removed, but cannot become a link */
    MB_ENTRY_LINK,   /* it can become a link too */
    MB_ENTRY_FREE,   /* so can every name beside it */
};

struct mb_verdict {
    unsigned rights; /* on the file; any of them brings MB_STAT */
    unsigned denied; /* what deny rules take, whether or not it was granted */
    unsigned lent;   /* those of `rights` that it has only as a companion: see mb_decide_kind */
    unsigned excepted, excepted_below; /* what allow rules would give but for their exceptions */
    unsigned spared;       /* what deny rules would take, here or beneath, but for theirs */
    unsigned spared_below; /* those of `denied` that an exception could leave further down */
    enum mb_entry entry;
    bool traversable; /* if it is a directory, it can be entered and stat'ed without a right */
    bool link;        /* if it is a symbolic link, it can be read and followed without a right */
    /* If it is a directory, open(2) succeeds without the right to read, since programs open "." to
     * come back to it. A listing then holds only the names that are visible anyway. */
    bool openable;
    bool immovable; /* a rule protects a name beneath it, so it cannot be moved or become a link */
    bool in_denied_pattern; /* a pattern that denies writing names it as a directory */
    unsigned allowed_below, denied_below; /* what rules could add or take further down */
    bool special_below; /* it is, or is above, a private directory or /proc; or it is above a
                           redirect */
    bool patterned;     /* a pattern could allow names beneath it */
    const struct mb_node *node; /* the path's own, if it has one */
    bool in_private_dir;        /* a directory above it is a private directory */
    bool redirected;            /* a directory above it is /proc or has a redirect */
};

/* What one box's rules allow on `path`; effective.h has the rest. No system call, allocation or
 * global. Invariants: the order of the rules never matters; a deny rule never adds a right. */
struct mb_verdict mb_decide(const struct mb_policy *policy, const char *path);

/* The same for a private file of that name, in or beneath `private_dir`. */
struct mb_verdict mb_decide_private(const struct mb_policy *policy,
                                    const struct mb_node *private_dir, const char *path);

/* What is left of a verdict once the file's kind is known. A companion must be a regular file. */
void mb_decide_kind(struct mb_verdict *verdict, enum mb_kind kind);

/* The rule that settles one `right` on `path`: a deny if there is one, else an allow, else NULL. */
const struct mb_rule *mb_deciding_rule(const struct mb_policy *policy, const char *path,
                                       unsigned right);

/* Does a file of this kind exist, for the program? */
bool mb_verdict_is_visible(const struct mb_verdict *verdict, enum mb_kind kind);

/* Does everything beneath the path get the path's own `rights`, under its real name? */
bool mb_verdict_is_uniform(const struct mb_verdict *verdict, unsigned rights);

#endif
