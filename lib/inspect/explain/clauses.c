/* The lines of a box in plain words. */
#include "inspect/explain/clauses.h"

#include "base/clock.h"
#include "base/text.h"
#include "core/config/parse/limit.h"
#include "core/net/rules.h"

#include <inttypes.h>

mb_strings mb_right_names(struct mb_arena *arena, unsigned rights)
{
    static const char *const names[] = {"read", "write", "exec", "stat"};
    mb_strings list = {0};
    for (size_t i = 0; i < MB_COUNT(names); i++)
        if (rights & 1U << i)
            MB_PUSH(arena, &list, names[i]);
    return list;
}

const char *mb_rights_words(struct mb_arena *arena, bool allow, unsigned rights)
{
    static const char *const verbs[] = {"read", "write", "run"};
    if (rights == MB_STAT || (!allow && rights & MB_STAT))
        return allow ? "may see the names, sizes and times of" : "may not even see";
    const char *words = allow ? "may" : "may not", *joint = " ";
    rights &= MB_USE;
    for (size_t i = 0; i < MB_COUNT(verbs); i++) {
        if (!(rights & 1U << i))
            continue;
        words = mb_arena_format(arena, "%s%s%s", words, joint, verbs[i]);
        bool one_left = __builtin_popcount(rights >> (i + 1)) == 1;
        joint = !one_left ? ", " : allow ? " and " : " or ";
    }
    return words;
}

static const char *addresses_text(struct mb_arena *arena, const struct mb_host *host)
{
    enum { V4_AT = 12, ALL_BITS = 128 };
    const uint8_t *mask = host->mask.bytes;
    int bits = 0;
    bool gaps = false;
    for (size_t i = 0; i < sizeof host->mask.bytes; i++) {
        bits += __builtin_popcount(mask[i]);
        gaps = gaps || (i > 0 && mask[i] > mask[i - 1]);
    }
    if (gaps) {
        const char *text = "";
        for (size_t i = V4_AT; i < sizeof host->mask.bytes; i++)
            text = mask[i] != 0 ? mb_arena_format(arena, "%s.%d", text, host->address.bytes[i])
                                : mb_arena_format(arena, "%s.*", text);
        return text + 1;
    }
    bool v4 = mb_address_is_v4(&host->address);
    const char *text =
        mb_arena_format(arena, v4 ? "%s" : "[%s]", mb_address_text(&host->address).text);
    return bits == ALL_BITS ? text
                            : mb_arena_format(arena, "%s/%d", text, bits - (v4 ? 8 * V4_AT : 0));
}

static const char *host_text(struct mb_arena *arena, const struct mb_host *host)
{
    if (host->kind == MB_HOST_ADDRESSES)
        return addresses_text(arena, host);
    if (host->kind == MB_HOST_DOMAIN)
        return mb_arena_format(arena, "*.%s", host->name);
    return host->kind == MB_HOST_NAME ? host->name : "*";
}

static const char *ports_text(struct mb_arena *arena, struct mb_ports ports)
{
    if (ports.low == ports.high)
        return mb_arena_format(arena, "%d", ports.low);
    if (ports.mask != 0)
        return mb_arena_format(arena, "%d/0x%04x", ports.bits, (unsigned)ports.mask);
    if (ports.low == 0 && ports.high == UINT16_MAX)
        return "*";
    return mb_arena_format(arena, "[%d-%d]", ports.low, ports.high);
}

static const char *name_text(struct mb_arena *arena, const struct mb_name *name)
{
    return name->pattern == NULL ? name->path
                                 : mb_arena_format(arena, "%s/%s", name->path, name->pattern);
}

static void add_network(struct mb_arena *arena, const struct mb_box *box, mb_clauses *clauses)
{
    static const char *const protocols[] = {
        [MB_TCP] = "TCP", [MB_UDP] = "UDP", [MB_TCP | MB_UDP] = "TCP or UDP"};
    MB_EACH(rule, &box->network) {
        bool out = rule->direction == MB_CONNECT;
        struct mb_clause clause = {out ? "connect" : "accept", rule->allow,
                                   .protocols = rule->protocols, .at = rule->at};
        clause.words =
            mb_arena_format(arena,
                            out ? "may %sconnect over %s to"
                                : "may %sbe reached over %s by these hosts, on these ports",
                            rule->allow ? "" : "not ", protocols[rule->protocols]);
        clause.target = mb_arena_format(arena, "%s:%s", host_text(arena, &rule->host),
                                        ports_text(arena, rule->ports));
        MB_PUSH(arena, clauses, clause);
    }
    MB_EACH(line, &box->sockets) {
        const char *words =
            line->allow ? "may connect to the socket" : "may not connect to the socket";
        MB_PUSH(arena, clauses,
                (struct mb_clause){"unix", line->allow, .words = words,
                                   .target = name_text(arena, &line->name), .at = line->at});
    }
    if (box->display != NULL)
        MB_PUSH(arena, clauses,
                (struct mb_clause){"display", true, .words = "may use the X display",
                                   .at = box->display});
    if (box->clipboard != NULL)
        MB_PUSH(arena, clauses,
                (struct mb_clause){"clipboard", true, .words = "may use the clipboard",
                                   .at = box->clipboard});
}

static void add_children(struct mb_arena *arena, const struct mb_box *box, mb_clauses *clauses)
{
    struct mb_clause clause = {"childbox", true, .at = box->childbox};
    if (box->childbox == NULL)
        return;
    clause.words = "starts its children in boxes of their own, of the classes";
    MB_EACH(name, &box->child_classes) {
        clause.target = *name;
        MB_PUSH(arena, clauses, clause);
    }
    clause.words = "runs only labelled programs, each in its own box";
    if (box->needs_labels && box->maptypes.count == 0)
        MB_PUSH(arena, clauses, clause);
    clause.words = "runs only labelled programs, each in its own box, of the types";
    MB_EACH(type, &box->maptypes) {
        clause.target = type->text;
        MB_PUSH(arena, clauses, clause);
    }
    MB_EACH(kept, &box->keepbox_paths)
        MB_PUSH(arena, clauses,
                (struct mb_clause){"keepbox", true, .words = "shares its own box with",
                                   .target = name_text(arena, kept), .at = box->childbox});
}

static void add_settings(struct mb_arena *arena, const struct mb_box *box, mb_clauses *clauses)
{
    MB_EACH(line, &box->environment) {
        const char *words = line->value != NULL ? "gets the variables" : "gets your variables";
        MB_PUSH(arena, clauses,
                (struct mb_clause){"putenv", true, .words = words, .target = line->name,
                                   .value = line->value, .at = line->at});
    }
    for (enum mb_feature feature = 0; feature < MB_FEATURE_COUNT; feature++) {
        bool allow = box->features.deny[feature] == NULL;
        const struct mb_loc *at = mb_feature_line(&box->features, feature);
        if (at != NULL)
            MB_PUSH(arena, clauses,
                    (struct mb_clause){"feature", allow,
                                       .words = allow ? "may use the features"
                                                      : "may not use the features",
                                       .target = mb_feature_names[feature], .at = at});
    }
    MB_EACH(limit, &box->limits) {
        bool is_time = limit->kind == MB_LIMIT_TIME || limit->kind == MB_LIMIT_CPU;
        const char *value = is_time
                                ? mb_arena_format(arena, "%.9gs", (double)limit->value / MB_SECOND)
                                : mb_arena_format(arena, "%" PRIu64, limit->value);
        MB_PUSH(arena, clauses,
                (struct mb_clause){"limit", true, .words = "is limited in",
                                   .target = mb_limit_name(limit->kind), .value = value,
                                   .at = limit->at});
    }
}

void mb_clauses_add_box(struct mb_arena *arena, const struct mb_box *box, mb_clauses *clauses)
{
    add_network(arena, box, clauses);
    add_children(arena, box, clauses);
    add_settings(arena, box, clauses);
}
