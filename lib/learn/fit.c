/* Each draft is made into a policy as `mapbox run` would. What that lacks becomes extra rules, and
 * the draft that lacks least is the lesson. */
#include "learn/learn.h"

#include "base/text.h"
#include "learn/drafts.h"

#include <stdlib.h>

/* What it costs a type to lack each thing. A type says most by its network, least by its files. */
enum {
    FOR_FILE = 1,
    FOR_FREE_HELPERS = 8,
    FOR_HELPERS = MB_USES_MAX,
    FOR_NETWORK = 4 * MB_USES_MAX
};
enum { FOR_DISPLAY = 2 * MB_USES_MAX, FOR_THE_IMPOSSIBLE = 16 * MB_USES_MAX, RULE_BYTES = 4096 };

struct trial {
    const struct mb_prospect *prospect;
    const struct mb_scene *scene;
    const struct mb_needs *needs;
    struct mb_config *config;
    struct mb_choice choice;
    struct mb_grant grant;
    struct mb_lesson lesson;
    size_t cost;
};

static int make_policy(struct trial *trial, struct mb_err *err)
{
    const struct mb_prospect *prospect = trial->prospect;
    struct mb_arena *arena = prospect->arena;
    struct mb_wishes wishes = {.type = trial->lesson.type, .rules = trial->lesson.rules};
    trial->config = prospect->config;
    trial->lesson.accepted = true;
    int result = mb_choose(arena, trial->config, &prospect->command, &wishes, &trial->choice, err);
    if (result < 0 && err->status == MB_EXIT_REFUSED) {
        struct mb_places *shipped = MB_NEW(arena, struct mb_places);
        *shipped = prospect->places;
        shipped->mapcap = mb_path_join(arena, shipped->share, "mapcap.d/defaults");
        trial->config = mb_config_new(arena, shipped);
        trial->lesson.accepted = false;
        result = mb_choose(arena, trial->config, &prospect->command, &wishes, &trial->choice, err);
    }
    MB_TRY(result);
    trial->lesson.box_file = trial->choice.box_file;
    return mb_grant_make(arena, &prospect->places, trial->config, &prospect->start,
                         &trial->choice.box, &trial->grant, err);
}

/* A process's number means nothing in the next run. */
static const char *spell_path(const struct mb_scene *scene, const char *path)
{
    size_t digits = mb_starts_with(path, "/proc/") ? strspn(path + 6, "0123456789") : 0;
    if (digits > 0)
        path = mb_format(scene->arena, "/proc/self%s", path + 6 + digits);
    return mb_spell_literal(scene, path);
}

/* Adds rules for the needs that the policy does not meet, and returns how many those are. */
static size_t add_path_rules(const struct trial *trial, const mb_need_list *list, mb_strings *rules)
{
    static const char *const names[] = {[MB_READ] = "read",
                                        [MB_WRITE] = "write",
                                        [MB_READ | MB_WRITE] = "read,write",
                                        [MB_READ | MB_EXEC] = "read,exec",
                                        [MB_USE] = "read,write,exec",
                                        [MB_STAT] = "stat"};
    struct mb_arena *arena = trial->scene->arena;
    size_t lacking = 0, lines[MB_COUNT(names)] = {0}; /* for each, 1 + the index of its open line */
    MB_EACH(need, list) {
        if (mb_policy_meets(trial->grant.policy, need))
            continue;
        unsigned rights = need->rights | (need->rights & MB_EXEC ? MB_READ : 0);
        if (lines[rights] == 0 || strlen(rules->items[lines[rights] - 1]) > RULE_BYTES) {
            MB_PUSH(arena, rules, mb_format(arena, "path allow %s", names[rights]));
            lines[rights] = rules->count;
        }
        const char **line = &rules->items[lines[rights] - 1];
        *line = mb_format(arena, "%s %s", *line, spell_path(trial->scene, need->path));
        lacking++;
    }
    return lacking;
}

static void add_rule(struct trial *trial, const char *rule)
{
    MB_EACH(known, &trial->lesson.rules)
        if (mb_equal(*known, rule))
            return;
    MB_PUSH(trial->scene->arena, &trial->lesson.rules, rule);
}

/* A name may have other addresses by now. */
static bool allows_contact(const struct mb_network *network, const struct mb_contact *contact)
{
    MB_EACH(rule, network->rules)
        if (rule->allow && rule->direction == contact->direction &&
            rule->protocols & contact->protocol && rule->host.kind == MB_HOST_NAME &&
            mb_equal(rule->host.name, contact->host) && rule->ports.low == contact->endpoint.port)
            return true;
    return network->book != NULL &&
           mb_net_allows(network, contact->direction, contact->protocol, contact->endpoint);
}

/* Returns whether the program has peers and the type has no network at all. */
static bool add_network_rules(struct trial *trial)
{
    struct mb_arena *arena = trial->scene->arena;
    bool lacks = false;
    MB_EACH(contact, &trial->needs->contacts) {
        if (allows_contact(&trial->grant.network, contact))
            continue;
        add_rule(trial, mb_format(arena, "%s allow %s %s:%s",
                                  contact->direction == MB_CONNECT ? "connect" : "accept",
                                  contact->protocol == MB_TCP ? "tcp" : "udp", contact->host,
                                  contact->port));
        lacks = true;
    }
    /* Without these, a name cannot be looked up nor a certificate checked. */
    bool offline = lacks && !mb_net_needs(trial->grant.network.rules).any;
    if (offline)
        add_rule(trial, "path allow read $_NETWORK_READ_FILES");
    MB_EACH(path, &trial->needs->sockets)
        if (!(mb_decide(trial->grant.sockets, *path).rights & MB_READ))
            add_rule(trial,
                     mb_format(arena, "connect allow unix %s", spell_path(trial->scene, *path)));
    return offline;
}

/* Returns whether the program has a window and the type has no display. */
static bool add_display_rules(struct trial *trial)
{
    if (!trial->needs->display || trial->choice.box.display != NULL)
        return false;
    add_rule(trial, "connect allow display");
    add_rule(trial, "path allow read $_X_FILES");
    return true;
}

/* A helper's arguments were not seen, so this goes by its class. */
static bool suits_helper(const struct mb_choice *child, const struct mb_use *helper)
{
    if (mb_equal(child->class_name, "filter"))
        return helper->own_needs == 0;
    return !mb_equal(child->class_name, "reader") || !(helper->own_needs & MB_WRITE);
}

/* Where children change box, each helper must be able to get one that will do. */
static bool helpers_start(const struct trial *trial)
{
    static struct mb_err err;
    if (trial->choice.box.childbox == NULL)
        return true;
    MB_EACH(helper, &trial->needs->helpers) {
        const char *argv[] = {helper->path, NULL};
        struct mb_command command = {argv, helper->path, helper->path, trial->scene->cwd};
        struct mb_choice child;
        if (mb_choose_child(trial->scene->arena, trial->config, &command, &trial->choice, &child,
                            &err) < 0 ||
            !suits_helper(&child, helper->helper))
            return false;
    }
    return true;
}

static int try_draft(struct trial *trial, const struct mb_draft *draft, mb_strings given,
                     struct mb_err *err)
{
    struct mb_arena *arena = trial->scene->arena;
    const struct mb_needs *needs = trial->needs;
    struct mb_lesson *lesson = &trial->lesson;
    *lesson = (struct mb_lesson){draft->class_name, draft->arguments,
                                 mb_type_text(arena, draft->class_name, &draft->arguments)};
    MB_EACH(rule, &given)
        add_rule(trial, *rule);
    MB_TRY(make_policy(trial, err));

    trial->cost = FOR_FILE * add_path_rules(trial, &needs->files, &lesson->rules);
    trial->cost += add_path_rules(trial, &needs->helpers, &lesson->rules) > 0 ? FOR_HELPERS : 0;
    trial->cost += add_network_rules(trial) ? FOR_NETWORK : 0;
    trial->cost += add_display_rules(trial) ? FOR_DISPLAY : 0;
    if ((needs->runs_scratch && !trial->grant.policy->scratch_exec) || !helpers_start(trial))
        trial->cost += FOR_THE_IMPOSSIBLE;
    /* Helpers that are cut down to their labels are worth rules for a few files. */
    if (needs->helpers.count > 0 && trial->choice.box.childbox == NULL)
        trial->cost += FOR_FREE_HELPERS;
    if (needs->uses_home)
        add_rule(trial, "putenv HOME");
    return 0;
}

static const char *resolved(struct mb_arena *arena, const char *path)
{
    char real[PATH_MAX];
    return path != NULL && realpath(path, real) != NULL ? mb_copy(arena, real) : NULL;
}

int mb_learn_check(const struct mb_prospect *prospect, struct mb_err *err)
{
    return make_policy(&(struct trial){prospect, .lesson.type = "filter()"}, err);
}

int mb_learn(const struct mb_prospect *prospect, struct mb_journal *journal, mb_strings given,
             struct mb_lesson *lesson, struct mb_err *err)
{
    struct mb_arena *arena = prospect->arena;
    struct mb_scene scene = {arena, prospect->command.argv, prospect->command.cwd,
                             resolved(arena, prospect->places.home)};
    struct mb_needs needs;
    struct trial basics = {prospect, &scene, &needs, .lesson.type = "filter()"};
    MB_TRY(make_policy(&basics, err));
    mb_needs_find(&scene, journal, basics.grant.policy, &needs);

    struct trial best = {prospect, &scene, &needs, .cost = SIZE_MAX};
    mb_drafts drafts = mb_draft_types(&scene, &needs, prospect->command.real);
    for (size_t i = 0; i < drafts.count && best.cost > 0; i++) {
        struct trial trial = {prospect, &scene, &needs};
        /* The first is filter(), which always serves. Another may pass a limit of the parser. */
        int result = try_draft(&trial, &drafts.items[i], given, err);
        if (result < 0 && i == 0)
            return result;
        best = result >= 0 && trial.cost < best.cost ? trial : best;
    }
    MB_TRY(make_policy(&best, err));
    (void)add_path_rules(&best, &needs.probes, &best.lesson.optional);
    *lesson = best.lesson;
    return 0;
}
