#include "core/config/parse/match.h"

#include "base/text.h"
#include "core/config/parse/endpoint.h"
#include "core/config/parse/regex.h"
#include "core/policy/glob.h"

enum { NESTING_MAX = 4 };

struct matcher {
    struct mb_arena *arena;
    const struct mb_facts *facts;
    struct mb_err *err;
    int depth;
};

static const char *plain(const struct matcher *m, const char *marked)
{
    return mb_marked_to_text(m->arena, marked, strlen(marked));
}

static bool same_text(const char *a, const char *b)
{
    return a == NULL || b == NULL ? a == b : mb_equal(a, b);
}

/* %h accepts %h/data too, and %a accepts %i: each is a part of the other. */
static bool meta_covers(const struct mb_value *outer, const struct mb_value *inner)
{
    bool subset = outer->meta == MB_META_ARGUMENTS && inner->meta == MB_META_FILE_OPERANDS;
    if ((outer->meta != inner->meta && !subset) || outer->index != inner->index ||
        outer->suffix != inner->suffix ||
        (outer->suffix == MB_SUFFIX_LAST && !same_text(outer->after, inner->after)) ||
        !same_text(outer->option, inner->option) || !same_text(outer->ending, inner->ending) ||
        !mb_equal(outer->text, inner->text) || !mb_starts_with(inner->after, outer->after))
        return false;
    const char *more = inner->after + strlen(outer->after);
    return *more == '\0' || (*more == '/' && !mb_path_has_dot_dot(more));
}

/* The marked, absolute and normal form of a path; NULL if it starts at an unknown directory. */
static const char *full_path(const struct matcher *m, const char *marked)
{
    const char *start = "";
    if (mb_equal(marked, "~") || mb_starts_with(marked, "~/")) {
        start = m->facts->home;
        marked++;
    } else if (marked[0] != '/') {
        start = m->facts->cwd;
    }
    if (start == NULL)
        return NULL;
    start = mb_marked_from_text(m->arena, start, strlen(start));
    return mb_path_normalise(m->arena, mb_arena_format(m->arena, "%s/%s", start, marked));
}

static bool part_covers(const struct matcher *m, struct mb_part outer, struct mb_part inner)
{
    const char *name = mb_arena_copy_bytes(m->arena, inner.name, inner.length);
    if (mb_marked_has_wildcard(name))
        return mb_part_is(outer, name) || (mb_part_is(outer, "*") && !mb_equal(name, "**"));
    name = plain(m, name);
    return mb_glob_part(outer, (struct mb_part){name, strlen(name)});
}

/* Lines the components up as a pattern does with a path, where the path may have wildcards too.
 * Bit i of `reached` says that the first i components of `outer` cover all that was read. */
static bool path_covers(const struct matcher *m, const char *outer, const char *inner)
{
    outer = full_path(m, outer);
    inner = full_path(m, inner);
    if (outer == NULL || inner == NULL)
        return false;
    struct mb_part parts[MB_GLOB_PARTS_MAX], part;
    int count = 0;
    for (const char *rest = outer; mb_path_next(&rest, &part);) {
        if (count == MB_GLOB_PARTS_MAX)
            return mb_path_beneath(inner, outer) != NULL;
        parts[count++] = part;
    }
    for (uint64_t reached = 1; reached != 0;) {
        for (int i = 0; i < count; i++)
            if ((reached >> i & 1) && mb_part_is(parts[i], "**"))
                reached |= UINT64_C(2) << i;
        if (reached >> count & 1)
            return true;
        if (!mb_path_next(&inner, &part))
            break;
        uint64_t next = 0;
        for (int i = 0; i < count; i++) {
            if ((reached >> i & 1) && mb_part_is(parts[i], "**"))
                next |= UINT64_C(1) << i;
            else if ((reached >> i & 1) && part_covers(m, parts[i], part))
                next |= UINT64_C(2) << i;
        }
        reached = next;
    }
    return false;
}

static bool host_covers(const struct matcher *m, const char *outer, const char *inner)
{
    struct mb_host wide, narrow;
    return mb_host_parse(m->arena, outer, &wide) && mb_host_parse(m->arena, inner, &narrow) &&
           mb_host_covers(&wide, &narrow);
}

static bool port_covers(const char *outer, const char *inner)
{
    struct mb_ports wide, narrow;
    return mb_ports_parse(outer, &wide) && mb_ports_parse(inner, &narrow) &&
           mb_ports_cover(wide, narrow);
}

static const char *gateway_host(const struct matcher *m, const char *gateway)
{
    const char *colon = mb_port_colon(gateway);
    return colon != NULL ? mb_arena_copy_bytes(m->arena, gateway, (size_t)(colon - gateway))
                         : gateway;
}

static const char *gateway_port(const char *gateway)
{
    const char *colon = mb_port_colon(gateway);
    return colon != NULL ? colon + 1 : "25";
}

/* The parameters of a class that a user made up are told apart by how the entry writes them. */
static enum mb_parameter_kind guess_kind(const struct matcher *m, const char *marked)
{
    struct mb_host host;
    struct mb_ports ports;
    if (mb_ports_parse(plain(m, marked), &ports))
        return MB_KIND_PORT;
    return mb_host_parse(m->arena, plain(m, marked), &host) ? MB_KIND_HOST : MB_KIND_PATH;
}

/* What a regular expression is tried on; NULL for a value that stands for many. */
static const char *regex_subject(const struct matcher *m, enum mb_parameter_kind kind,
                                 const char *marked)
{
    const char *text = plain(m, marked);
    struct mb_host host;
    struct mb_ports ports;
    if (kind == MB_KIND_UNKNOWN)
        kind = marked[0] == '/' || marked[0] == '~' ? MB_KIND_PATH : guess_kind(m, marked);
    if (kind == MB_KIND_PATH) {
        const char *path = mb_marked_has_wildcard(marked) ? NULL : full_path(m, marked);
        return path != NULL ? plain(m, path) : NULL;
    }
    if (kind == MB_KIND_TYPE)
        return text;
    const char *port = kind == MB_KIND_PORT ? text : gateway_port(text);
    if (!mb_ports_parse(port, &ports) || !mb_ports_is_single(ports))
        return NULL;
    if (kind == MB_KIND_PORT)
        return mb_arena_format(m->arena, "%u", ports.low);
    if (!mb_host_parse(m->arena, kind == MB_KIND_HOST ? text : gateway_host(m, text), &host) ||
        !mb_host_is_single(&host))
        return NULL;
    return kind == MB_KIND_HOST && host.name != NULL ? host.name : text;
}

static int type_covers(struct matcher m, const struct mb_type *outer, const struct mb_type *inner);

static int nested_covers(struct matcher m, const struct mb_value *outer,
                         const struct mb_value *inner)
{
    struct mb_type wide, narrow;
    struct mb_loc at = *outer->at;
    at.column = 0;
    at.text = plain(&m, outer->text);
    MB_TRY(mb_type_parse(m.arena, at, MB_AS_ENTRY, &wide, NULL, m.err));
    at = *inner->at;
    at.column = 0;
    at.text = plain(&m, inner->text);
    MB_TRY(mb_type_parse(m.arena, at, MB_AS_ENTRY, &narrow, NULL, m.err));
    if (wide.bare || narrow.bare)
        return wide.bare && mb_equal(wide.name, narrow.name);
    return ++m.depth < NESTING_MAX ? type_covers(m, &wide, &narrow) : 0;
}

static int value_covers(const struct matcher *m, enum mb_parameter_kind kind,
                        const struct mb_value *outer, const struct mb_value *inner)
{
    if (outer->meta != MB_META_NONE || inner->meta != MB_META_NONE)
        return meta_covers(outer, inner);
    if (inner->regex)
        return outer->regex && mb_equal(outer->text, inner->text);
    if (outer->regex)
        return mb_regex_matches((struct mb_regex){outer->text, outer->at},
                                regex_subject(m, kind, inner->text), m->err);
    if (mb_equal(outer->text, "*") || mb_equal(outer->text, inner->text))
        return 1;
    const char *wide = plain(m, outer->text), *narrow = plain(m, inner->text);
    switch (kind != MB_KIND_UNKNOWN ? kind : guess_kind(m, outer->text)) {
    case MB_KIND_HOST:
        return host_covers(m, wide, narrow);
    case MB_KIND_PORT:
        return port_covers(wide, narrow);
    case MB_KIND_GATEWAY:
        return host_covers(m, gateway_host(m, wide), gateway_host(m, narrow)) &&
               port_covers(gateway_port(wide), gateway_port(narrow));
    case MB_KIND_TYPE:
        return nested_covers(*m, outer, inner);
    default:
        return path_covers(m, outer->text, inner->text);
    }
}

static int argument_covers(struct matcher m, enum mb_parameter_kind kind,
                           const struct mb_argument *outer, const struct mb_argument *inner)
{
    if (inner->values.count == 0)
        return outer->may_be_empty;
    for (size_t n = 0; n < inner->values.count; n++) {
        const struct mb_value *narrow = &inner->values.items[n];
        int covered = 0;
        for (size_t i = 0; covered == 0 && i < outer->values.count; i++) {
            MB_SCOPED_ARENA(scratch);
            struct matcher pair = m;
            pair.arena = &scratch;
            covered = value_covers(&pair, kind, &outer->values.items[i], narrow);
            /* A nested type's own text does not outlive the scratch arena. */
            if (covered < 0 && kind == MB_KIND_TYPE)
                m.err->at =
                    m.err->at.file == narrow->at->file ? *narrow->at : *outer->values.items[i].at;
        }
        if (covered <= 0)
            return covered;
    }
    return 1;
}

static int type_covers(struct matcher m, const struct mb_type *outer, const struct mb_type *inner)
{
    static const struct mb_argument empty = {.may_be_empty = true};
    int covered = mb_equal(outer->name, inner->name);
    size_t wide = outer->arguments.count, narrow = inner->arguments.count;
    for (size_t i = 0; covered > 0 && (i < wide || i < narrow); i++)
        covered = argument_covers(m, mb_type_kind(outer, i),
                                  i < wide ? &outer->arguments.items[i] : &empty,
                                  i < narrow ? &inner->arguments.items[i] : &empty);
    return covered;
}

int mb_type_matches(const struct mb_type *entry, const struct mb_type *type,
                    const struct mb_facts *facts, struct mb_err *err)
{
    return type_covers((struct matcher){.facts = facts, .err = err}, entry, type);
}

int mb_maptype_admits(struct mb_loc limit, const struct mb_type *type, const struct mb_facts *facts,
                      struct mb_err *err)
{
    MB_SCOPED_ARENA(arena);
    struct mb_type entry;
    MB_TRY(mb_type_parse(&arena, limit, MB_AS_ENTRY, &entry, NULL, err));
    return entry.bare ? mb_equal(entry.name, type->name)
                      : mb_type_matches(&entry, type, facts, err);
}

static int check_reach(const struct matcher *m, struct mb_item item)
{
    struct mb_name name;
    item.text = full_path(m, item.text);
    if (item.text == NULL)
        return 0;
    MB_TRY(mb_item_name(m->arena, item, &name, m->err));
    const char *home = m->facts->home != NULL ? mb_path_normalise(m->arena, m->facts->home) : "/";
    if (mb_path_beneath(home, name.path) == NULL)
        return 0;
    return mb_refuse(m->err, *item.at, "a provider's claim may not reach all of %s", name.path);
}

int mb_claim_check(const struct mb_type *claim, const struct mb_facts *facts, struct mb_err *err)
{
    MB_SCOPED_ARENA(arena);
    const struct matcher m = {&arena, facts, err};
    for (size_t i = 0; i < claim->arguments.count; i++) {
        const struct mb_argument *argument = &claim->arguments.items[i];
        for (size_t n = 0; n < argument->values.count; n++) {
            const struct mb_value *value = &argument->values.items[n];
            if (mb_path_has_dot_dot(value->text) ||
                (value->after && mb_path_has_dot_dot(value->after)))
                return mb_refuse(err, *value->at, "a provider's claim may not hold '..'");
        }
        enum mb_parameter_kind kind = mb_type_kind(claim, i);
        if (kind != MB_KIND_PATH && kind != MB_KIND_UNKNOWN)
            continue;
        mb_items items = {0};
        MB_TRY(mb_argument_expand(&arena, argument, facts, &items, err));
        MB_EACH(item, &items)
            if (kind == MB_KIND_PATH || guess_kind(&m, item->text) == MB_KIND_PATH)
                MB_TRY(check_reach(&m, *item));
    }
    return 0;
}
