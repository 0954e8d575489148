/* Each candidate is made into a policy as `mapbox run` would. What that lacks becomes extra rules,
 * and the candidate that lacks least is the result. */
#include "inspect/learn/learn.h"

#include "base/text.h"
#include "cli/run/features.h"
#include "inspect/learn/candidates.h"

#include <stdlib.h>

/* What it costs a type to lack each thing. A type says most by its network, least by its files. */
enum {
    FOR_FILE = 1,
    FOR_FREE_HELPERS = 8,
    FOR_HELPERS = MB_USES_MAX,
    FOR_NETWORK = 4 * MB_USES_MAX
};
enum { FOR_DISPLAY = 2 * MB_USES_MAX, FOR_THE_IMPOSSIBLE = 16 * MB_USES_MAX, RULE_BYTES = 4096 };

struct fit {
    const struct mb_run_spec *spec;
    const struct mb_invocation *invocation;
    const struct mb_needs *needs;
    struct mb_config *config;
    struct mb_selected_box selected;
    struct mb_grant grant;
    struct mb_learn_result result;
    size_t cost;
};

static int make_policy(struct fit *fit, struct mb_err *err)
{
    const struct mb_run_spec *spec = fit->spec;
    struct mb_arena *arena = spec->arena;
    struct mb_cli_options options = {.type = fit->result.type, .rules = fit->result.rules};
    fit->config = spec->config;
    fit->result.accepted = true;
    int result = mb_box_select(arena, fit->config, &spec->command, &options, &fit->selected, err);
    if (result < 0 && err->status == MB_EXIT_REFUSED) {
        struct mb_dirs *shipped = MB_NEW(arena, struct mb_dirs);
        *shipped = spec->dirs;
        shipped->mapcap = mb_path_join(arena, shipped->share, "mapcap.d/defaults");
        fit->config = mb_config_new(arena, shipped);
        fit->result.accepted = false;
        result = mb_box_select(arena, fit->config, &spec->command, &options, &fit->selected, err);
    }
    MB_TRY(result);
    fit->result.box_file = fit->selected.box_file;
    return mb_grant_make(arena, &spec->dirs, fit->config, &spec->start, &fit->selected.box,
                         &fit->grant, err);
}

/* A pid in a path will be different in the next run. */
static const char *generalise_path(const struct mb_invocation *invocation, const char *path)
{
    size_t digits = mb_starts_with(path, "/proc/") ? strspn(path + 6, "0123456789") : 0;
    if (digits > 0)
        path = mb_arena_format(invocation->arena, "/proc/self%s", path + 6 + digits);
    return mb_learn_literal_path(invocation, path);
}

/* Adds rules for the needs that the policy does not meet, and returns how many those are. */
static size_t add_path_rules(const struct fit *fit, const mb_need_list *list, mb_strings *rules)
{
    static const char *const names[] = {[MB_READ] = "read",
                                        [MB_WRITE] = "write",
                                        [MB_READ | MB_WRITE] = "read,write",
                                        [MB_READ | MB_EXEC] = "read,exec",
                                        [MB_USE] = "read,write,exec",
                                        [MB_STAT] = "stat"};
    struct mb_arena *arena = fit->invocation->arena;
    size_t lacking = 0, lines[MB_COUNT(names)] = {0}; /* for each, 1 + the index of its open line */
    MB_EACH(need, list) {
        if (mb_learn_policy_meets(fit->grant.policy, need))
            continue;
        unsigned rights = need->rights | (need->rights & MB_EXEC ? MB_READ : 0);
        if (lines[rights] == 0 || strlen(rules->items[lines[rights] - 1]) > RULE_BYTES) {
            MB_PUSH(arena, rules, mb_arena_format(arena, "path allow %s", names[rights]));
            lines[rights] = rules->count;
        }
        const char **line = &rules->items[lines[rights] - 1];
        *line =
            mb_arena_format(arena, "%s %s", *line, generalise_path(fit->invocation, need->path));
        lacking++;
    }
    return lacking;
}

static void add_rule(struct fit *fit, const char *rule)
{
    MB_EACH(known, &fit->result.rules)
        if (mb_equal(*known, rule))
            return;
    MB_PUSH(fit->invocation->arena, &fit->result.rules, rule);
}

/* A name may have other addresses by now. */
static bool allows_contact(const struct mb_network *network, const struct mb_contact *contact)
{
    MB_EACH(rule, network->rules)
        if (rule->allow && rule->direction == contact->direction &&
            rule->protocols & contact->protocol && rule->host.kind == MB_HOST_NAME &&
            mb_equal(rule->host.name, contact->host) && rule->ports.low == contact->endpoint.port)
            return true;
    return network->dns_cache != NULL &&
           mb_net_allows(network, contact->direction, contact->protocol, contact->endpoint);
}

/* Returns whether the program has peers and the type has no network at all. */
static bool add_network_rules(struct fit *fit)
{
    struct mb_arena *arena = fit->invocation->arena;
    bool lacks = false;
    MB_EACH(contact, &fit->needs->contacts) {
        if (allows_contact(&fit->grant.network, contact))
            continue;
        add_rule(fit, mb_arena_format(arena, "%s allow %s %s:%s",
                                      contact->direction == MB_CONNECT ? "connect" : "accept",
                                      contact->protocol == MB_TCP ? "tcp" : "udp", contact->host,
                                      contact->port));
        lacks = true;
    }
    /* Without these, a name cannot be looked up nor a certificate checked. */
    bool offline = lacks && !mb_net_needs(fit->grant.network.rules).any;
    if (offline)
        add_rule(fit, "path allow read $_NETWORK_READ_FILES");
    MB_EACH(path, &fit->needs->sockets)
        if (!(mb_decide(fit->grant.sockets, *path).rights & MB_READ))
            add_rule(fit, mb_arena_format(arena, "connect allow unix %s",
                                          generalise_path(fit->invocation, *path)));
    return offline;
}

/* Returns whether the program has a window and the type has no display. */
static bool add_display_rules(struct fit *fit)
{
    if (!fit->needs->display || fit->selected.box.display != NULL)
        return false;
    add_rule(fit, "connect allow display");
    add_rule(fit, "path allow read $_X_FILES");
    return true;
}

/* A helper's arguments were not seen, so this goes by its class. */
static bool suits_helper(const struct mb_selected_box *child, const struct mb_use *helper)
{
    if (mb_equal(child->class_name, "filter"))
        return helper->own_needs == 0;
    return !mb_equal(child->class_name, "reader") || !(helper->own_needs & MB_WRITE);
}

/* Where children change box, each helper must be able to get one that will do. */
static bool helpers_start(const struct fit *fit)
{
    static struct mb_err err;
    if (fit->selected.box.childbox == NULL)
        return true;
    MB_EACH(helper, &fit->needs->helpers) {
        const char *argv[] = {helper->path, NULL};
        struct mb_command command = {argv, helper->path, helper->path, fit->invocation->cwd};
        struct mb_selected_box child;
        if (mb_box_select_child(fit->invocation->arena, fit->config, &command, &fit->selected,
                                &child, &err) < 0 ||
            !suits_helper(&child, helper->helper))
            return false;
    }
    return true;
}

static int try_candidate(struct fit *fit, const struct mb_candidate *candidate, mb_strings given,
                         struct mb_err *err)
{
    struct mb_arena *arena = fit->invocation->arena;
    const struct mb_needs *needs = fit->needs;
    struct mb_learn_result *result = &fit->result;
    *result = (struct mb_learn_result){
        candidate->class_name, candidate->arguments,
        mb_learn_type_text(arena, candidate->class_name, &candidate->arguments)};
    MB_EACH(rule, &given)
        add_rule(fit, *rule);
    MB_TRY(make_policy(fit, err));

    result->may_exec = fit->selected.may_exec;
    fit->cost = FOR_FILE * add_path_rules(fit, &needs->files, &result->rules);
    fit->cost += add_path_rules(fit, &needs->helpers, &result->rules) > 0 ? FOR_HELPERS : 0;
    fit->cost += add_network_rules(fit) ? FOR_NETWORK : 0;
    fit->cost += add_display_rules(fit) ? FOR_DISPLAY : 0;
    if ((needs->runs_scratch && !fit->grant.policy->scratch_exec) || !helpers_start(fit))
        fit->cost += FOR_THE_IMPOSSIBLE;
    /* Helpers that are cut down to their labels are worth rules for a few files. */
    if (needs->helpers.count > 0 && fit->selected.box.childbox == NULL)
        fit->cost += FOR_FREE_HELPERS;
    for (enum mb_feature feature = 0; feature < MB_FEATURE_COUNT; feature++)
        if (needs->features & ~fit->grant.features & mb_feature_bit(feature))
            add_rule(fit, mb_feature_rule(arena, feature));
    if (needs->uses_home)
        add_rule(fit, "putenv HOME");
    return 0;
}

static const char *resolved(struct mb_arena *arena, const char *path)
{
    char real[PATH_MAX];
    return path != NULL && realpath(path, real) != NULL ? mb_arena_copy(arena, real) : NULL;
}

int mb_learn_check(const struct mb_run_spec *spec, struct mb_err *err)
{
    return make_policy(&(struct fit){spec, .result.type = "filter()"}, err);
}

int mb_learn(const struct mb_run_spec *spec, struct mb_access_log *access_log, mb_strings given,
             struct mb_learn_result *learned, struct mb_err *err)
{
    struct mb_arena *arena = spec->arena;
    struct mb_invocation invocation = {arena, spec->command.argv, spec->command.cwd,
                                       resolved(arena, spec->dirs.home)};
    struct mb_needs needs;
    struct fit basics = {spec, &invocation, &needs, .result.type = "filter()"};
    MB_TRY(make_policy(&basics, err));
    mb_learn_needs_find(&invocation, access_log, basics.grant.policy, &needs);

    struct fit best = {spec, &invocation, &needs, .cost = SIZE_MAX};
    mb_candidates candidates = mb_learn_candidates(&invocation, &needs, spec->command.real);
    for (size_t i = 0; i < candidates.count && best.cost > 0; i++) {
        struct fit fit = {spec, &invocation, &needs};
        /* The first is filter(), which always serves. Another may pass a limit of the parser. */
        int result = try_candidate(&fit, &candidates.items[i], given, err);
        if (result < 0 && i == 0)
            return result;
        best = result >= 0 && fit.cost < best.cost ? fit : best;
    }
    MB_TRY(make_policy(&best, err));
    (void)add_path_rules(&best, &needs.probes, &best.result.optional);
    *learned = best.result;
    return 0;
}
