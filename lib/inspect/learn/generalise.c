/* Each guess at a value is expanded as a real run would, and kept only if all that it gives fits.
 */
#include "inspect/learn/generalise.h"

#include "base/path.h"
#include "base/text.h"
#include "core/config/parse/expand.h"
#include "inspect/learn/literal.h"

#include <ctype.h>
#include <stdlib.h>
#include <sys/stat.h>

enum { VALUES_MAX = 24 };

struct generaliser {
    const struct mb_invocation *invocation;
    mb_strings wanted, spare; /* sorted */
    bool *spelt;              /* for each that is wanted */
    bool are_paths, for_reading;
    mb_strings values;
};

static enum mb_presence look(const struct mb_facts *facts, const char *name)
{
    struct stat status;
    (void)facts;
    if (stat(name, &status) < 0)
        return MB_ABSENT;
    return S_ISDIR(status.st_mode) ? MB_IS_DIRECTORY : MB_IS_FILE;
}

/* What `value` stands for; nothing if it is not well formed. */
static mb_strings expand(const struct mb_invocation *invocation, const char *value)
{
    static struct mb_err err;
    struct mb_facts facts = {invocation->argv, invocation->cwd, invocation->home, .look = look};
    struct mb_argument argument;
    mb_items items = {0};
    mb_strings texts = {0};
    if (mb_argument_parse(invocation->arena, (struct mb_loc){"learn", value}, &argument, &err) ==
            0 &&
        mb_argument_expand(invocation->arena, &argument, &facts, &items, &err) == 0)
        MB_EACH(item, &items)
            MB_PUSH(invocation->arena, &texts,
                    mb_marked_to_text(invocation->arena, item->text, strlen(item->text)));
    return texts;
}

/* The name need not exist, nor the directories that end it. */
static const char *resolve(const struct mb_invocation *invocation, const char *name)
{
    char head[PATH_MAX], real[PATH_MAX];
    if (snprintf(head, sizeof head, "%s", name) >= PATH_MAX)
        return "";
    size_t known = strlen(head);
    while (realpath(known > 0 ? head : name[0] == '/' ? "/" : ".", real) == NULL) {
        if (known == 0)
            return "";
        const char *slash = strrchr(head, '/');
        known = slash != NULL ? (size_t)(slash - head) : 0;
        head[known] = '\0';
    }
    return mb_path_normalise(invocation->arena,
                             mb_arena_format(invocation->arena, "%s/%s", real, name + known));
}

mb_strings mb_learn_named_paths(const struct mb_invocation *invocation)
{
    mb_strings names = expand(invocation, "%t"), paths = {0};
    for (const char *const *argument = invocation->argv + 1; *argument != NULL; argument++) {
        const char *word = *argument, *equals = strchr(word, '=');
        MB_PUSH(invocation->arena, &names, word);
        if (equals != NULL)
            MB_PUSH(invocation->arena, &names, equals + 1);
        if (word[0] == '-' && isalpha((unsigned char)word[1]))
            MB_PUSH(invocation->arena, &names, word + 2);
    }
    MB_EACH(name, &names)
        if (**name != '\0')
            MB_PUSH(invocation->arena, &paths, resolve(invocation, *name));
    return paths;
}

static const char *beneath(const char *path, const char *tree)
{
    return tree != NULL && !mb_equal(tree, "/") ? mb_path_beneath(path, tree) : NULL;
}

bool mb_learn_is_personal(const struct mb_invocation *invocation, const char *path)
{
    const char *in_home = beneath(path, invocation->home), *in_cwd = beneath(path, invocation->cwd);
    if (in_home == NULL || in_cwd == NULL)
        return in_home != NULL;
    return in_home == in_cwd ? mb_starts_with(in_home, "/.") : in_home > in_cwd;
}

const char *mb_learn_literal_path(const struct mb_invocation *invocation, const char *path)
{
    const char *rest = beneath(path, invocation->home);
    if (rest == NULL || *rest == '\0')
        return mb_learn_type_word(invocation->arena, path);
    return mb_arena_format(invocation->arena, "~%s", mb_learn_type_word(invocation->arena, rest));
}

static int compare(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

static mb_strings sorted(struct mb_arena *arena, const mb_strings *list)
{
    mb_strings copy = {0};
    MB_EACH(item, list)
        MB_PUSH(arena, &copy, *item);
    if (copy.count > 0)
        qsort((void *)copy.items, copy.count, sizeof *copy.items, compare);
    return copy;
}

static const char **find(const mb_strings *set, const char *text)
{
    if (set->count == 0)
        return NULL;
    return bsearch(&text, (void *)set->items, set->count, sizeof *set->items, compare);
}

static bool is_spelt(const struct generaliser *generaliser, const char *text)
{
    return generaliser->spelt[find(&generaliser->wanted, text) - generaliser->wanted.items];
}

/* Takes `value` if it stands for `goal`, and for nothing that it should not. */
static bool offer(struct generaliser *generaliser, const char *goal, const char *value)
{
    mb_strings meant = expand(generaliser->invocation, value);
    bool reaches = false;
    size_t wanted = 0, absent = 0, others = 0;
    MB_EACH(text, &meant) {
        *text = generaliser->are_paths ? resolve(generaliser->invocation, *text) : *text;
        reaches = reaches || mb_equal(*text, goal);
        if (find(&generaliser->wanted, *text) != NULL)
            wanted++;
        else if (find(&generaliser->spare, *text) != NULL)
            continue;
        else if (generaliser->are_paths && look(NULL, *text) == MB_ABSENT)
            absent++;
        else if (!generaliser->for_reading || ++others > 1)
            return false;
    }
    /* A list of files is worth a word that names none, such as a pattern. One that is too long
     * to spell out is worth reading one more argument, such as the directory that they go to. */
    size_t enough = others > 0 ? VALUES_MAX : absent == 0 ? 1 : generaliser->for_reading ? 2 : 3;
    if (!reaches || wanted < enough || absent > wanted)
        return false;
    MB_EACH(text, &meant) {
        const char **place = find(&generaliser->wanted, *text);
        if (place != NULL)
            generaliser->spelt[place - generaliser->wanted.items] = true;
    }
    MB_PUSH(generaliser->invocation->arena, &generaliser->values, value);
    return true;
}

/* The forms that count no arguments serve other command lines too, so they go first. */
static bool offer_numbered(struct generaliser *generaliser, const char *goal, char letter,
                           int index, const char *tail)
{
    struct mb_arena *arena = generaliser->invocation->arena;
    bool is_last =
        generaliser->are_paths && letter == 'a' && generaliser->invocation->argv[index + 1] == NULL;
    return (generaliser->are_paths &&
            offer(generaliser, goal, mb_arena_format(arena, "%%%c%s", letter, tail))) ||
           (is_last && offer(generaliser, goal, mb_arena_format(arena, "%%l%s", tail))) ||
           offer(generaliser, goal, mb_arena_format(arena, "%%%c%d%s", letter, index, tail));
}

static bool offer_argument(struct generaliser *generaliser, const char *goal, int index)
{
    const struct mb_invocation *invocation = generaliser->invocation;
    const char *word = invocation->argv[index];
    if (mb_equal(generaliser->are_paths ? resolve(invocation, word) : word, goal))
        return offer_numbered(generaliser, goal, 'a', index, "");
    if (word[0] != '-' || word[1] == '\0' || word[2] == '\0')
        return false;
    int length = word[1] == '-' ? (int)strcspn(word, "=") : 2;
    const char *value = word + length + (word[1] == '-' && word[length] == '=');
    return *value != '\0' &&
           mb_equal(generaliser->are_paths ? resolve(invocation, value) : value, goal) &&
           offer(generaliser, goal, mb_arena_format(invocation->arena, "%%[%.*s]", length, word));
}

/* What follows a meta-value to turn the name `from` into `to`; NULL if they are not alike. */
static const char *derivation(struct mb_arena *arena, const char *from, const char *to)
{
    const char *dot = strrchr(from, '.');
    if (mb_starts_with(to, from) && strchr(".,-_~", to[strlen(from)]) != NULL)
        return mb_learn_type_word(arena, to + strlen(from));
    if (dot == NULL || dot == from || !mb_equal(mb_learn_type_word(arena, dot), dot))
        return NULL;
    size_t stem = (size_t)(dot - from);
    if (strncmp(from, to, stem) != 0 || strchr(".", to[stem]) == NULL)
        return NULL;
    return mb_arena_format(arena, "~%s%s%s", dot, to[stem] ? "=" : "",
                           mb_learn_type_word(arena, to + stem));
}

static bool offer_derived(struct generaliser *generaliser, const char *goal, int index)
{
    const char *from = mb_path_base(generaliser->invocation->argv[index]);
    const char *tail =
        *from ? derivation(generaliser->invocation->arena, from, mb_path_base(goal)) : NULL;
    return tail != NULL && (offer_numbered(generaliser, goal, 'a', index, tail) ||
                            offer_numbered(generaliser, goal, 'b', index, tail));
}

static bool offer_each(struct generaliser *generaliser, const char *goal,
                       bool (*offer_one)(struct generaliser *, const char *, int))
{
    for (int index = 1; generaliser->invocation->argv[index] != NULL; index++)
        if (offer_one(generaliser, goal, index))
            return true;
    return false;
}

static void generalise_path(struct generaliser *generaliser, const char *path)
{
    const struct mb_invocation *invocation = generaliser->invocation;
    if (offer(generaliser, path, "%o") || offer_each(generaliser, path, offer_argument) ||
        offer(generaliser, path, "%t") || offer(generaliser, path, "%u") ||
        offer_each(generaliser, path, offer_derived))
        return;
    /* A program that lists where it is would list an argument instead, if it had one. */
    if (generaliser->for_reading && offer(generaliser, path, "%d")) {
        MB_PUSH(invocation->arena, &generaliser->values, "%a");
        return;
    }
    const char *rest =
        mb_learn_is_personal(invocation, path) ? NULL : beneath(path, invocation->cwd);
    MB_PUSH(invocation->arena, &generaliser->values,
            rest != NULL ? mb_arena_format(invocation->arena, "%%c%s",
                                           mb_learn_type_word(invocation->arena, rest))
                         : mb_learn_literal_path(invocation, path));
}

static struct generaliser start(const struct mb_invocation *invocation, const mb_strings *wanted)
{
    return (struct generaliser){
        invocation, sorted(invocation->arena, wanted),
        .spelt = mb_arena_alloc(invocation->arena, wanted->count + 1, sizeof(bool))};
}

static const char *as_argument(const struct generaliser *generaliser)
{
    struct mb_arena *arena = generaliser->invocation->arena;
    const char *text = "";
    MB_EACH(value, &generaliser->values)
        text = mb_arena_format(arena, "%s%s%s", text, *text != '\0' ? "," : "", *value);
    return generaliser->values.count > 1 ? mb_arena_format(arena, "{%s}", text) : text;
}

const char *mb_learn_generalise_paths(const struct mb_invocation *invocation,
                                      const mb_strings *paths, const mb_strings *spare)
{
    struct generaliser generaliser = start(invocation, paths);
    generaliser.are_paths = true;
    generaliser.for_reading = spare != NULL;
    if (spare != NULL)
        generaliser.spare = sorted(invocation->arena, spare);
    MB_EACH(path, &generaliser.wanted)
        if (generaliser.values.count < VALUES_MAX && !is_spelt(&generaliser, *path))
            generalise_path(&generaliser, *path);
    return as_argument(&generaliser);
}

const char *mb_learn_generalise_words(const struct mb_invocation *invocation,
                                      const mb_strings *words, const char *from_urls)
{
    struct generaliser generaliser = start(invocation, words);
    MB_EACH(word, &generaliser.wanted)
        if (generaliser.values.count < VALUES_MAX && !is_spelt(&generaliser, *word) &&
            !(from_urls != NULL && offer(&generaliser, *word, from_urls)) &&
            !offer_each(&generaliser, *word, offer_argument))
            MB_PUSH(invocation->arena, &generaliser.values, *word);
    return as_argument(&generaliser);
}
