/* Each guess at a value is expanded as a real run would, and kept only if all that it gives fits.
 */
#include "learn/spell.h"

#include "base/path.h"
#include "base/text.h"
#include "lang/expand.h"
#include "learn/literal.h"

#include <ctype.h>
#include <stdlib.h>
#include <sys/stat.h>

enum { VALUES_MAX = 24 };

struct speller {
    const struct mb_scene *scene;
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
static mb_strings expand(const struct mb_scene *scene, const char *value)
{
    static struct mb_err err;
    struct mb_facts facts = {scene->argv, scene->cwd, scene->home, .look = look};
    struct mb_argument argument;
    mb_items items = {0};
    mb_strings texts = {0};
    if (mb_argument_parse(scene->arena, (struct mb_loc){"learn", value}, &argument, &err) == 0 &&
        mb_expand(scene->arena, &argument, &facts, &items, &err) == 0)
        MB_EACH(item, &items)
            MB_PUSH(scene->arena, &texts, mb_unmark(scene->arena, item->text, strlen(item->text)));
    return texts;
}

/* The name need not exist, nor the directories that end it. */
static const char *resolve(const struct mb_scene *scene, const char *name)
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
    return mb_normalise(scene->arena, mb_format(scene->arena, "%s/%s", real, name + known));
}

mb_strings mb_scene_named(const struct mb_scene *scene)
{
    mb_strings names = expand(scene, "%t"), paths = {0};
    for (const char *const *argument = scene->argv + 1; *argument != NULL; argument++) {
        const char *word = *argument, *equals = strchr(word, '=');
        MB_PUSH(scene->arena, &names, word);
        if (equals != NULL)
            MB_PUSH(scene->arena, &names, equals + 1);
        if (word[0] == '-' && isalpha((unsigned char)word[1]))
            MB_PUSH(scene->arena, &names, word + 2);
    }
    MB_EACH(name, &names)
        if (**name != '\0')
            MB_PUSH(scene->arena, &paths, resolve(scene, *name));
    return paths;
}

static const char *beneath(const char *path, const char *tree)
{
    return tree != NULL && !mb_equal(tree, "/") ? mb_path_beneath(path, tree) : NULL;
}

bool mb_scene_is_personal(const struct mb_scene *scene, const char *path)
{
    const char *in_home = beneath(path, scene->home), *in_cwd = beneath(path, scene->cwd);
    if (in_home == NULL || in_cwd == NULL)
        return in_home != NULL;
    return in_home == in_cwd ? mb_starts_with(in_home, "/.") : in_home > in_cwd;
}

const char *mb_spell_literal(const struct mb_scene *scene, const char *path)
{
    const char *rest = beneath(path, scene->home);
    if (rest == NULL || *rest == '\0')
        return mb_type_word(scene->arena, path);
    return mb_format(scene->arena, "~%s", mb_type_word(scene->arena, rest));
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

static bool is_spelt(const struct speller *speller, const char *text)
{
    return speller->spelt[find(&speller->wanted, text) - speller->wanted.items];
}

/* Takes `value` if it stands for `goal`, and for nothing that it should not. */
static bool offer(struct speller *speller, const char *goal, const char *value)
{
    mb_strings meant = expand(speller->scene, value);
    bool reaches = false;
    size_t wanted = 0, absent = 0, others = 0;
    MB_EACH(text, &meant) {
        *text = speller->are_paths ? resolve(speller->scene, *text) : *text;
        reaches = reaches || mb_equal(*text, goal);
        if (find(&speller->wanted, *text) != NULL)
            wanted++;
        else if (find(&speller->spare, *text) != NULL)
            continue;
        else if (speller->are_paths && look(NULL, *text) == MB_ABSENT)
            absent++;
        else if (!speller->for_reading || ++others > 1)
            return false;
    }
    /* A list of files is worth a word that names none, such as a pattern. One that is too long
     * to spell out is worth reading one more argument, such as the directory that they go to. */
    size_t enough = others > 0 ? VALUES_MAX : absent == 0 ? 1 : speller->for_reading ? 2 : 3;
    if (!reaches || wanted < enough || absent > wanted)
        return false;
    MB_EACH(text, &meant) {
        const char **place = find(&speller->wanted, *text);
        if (place != NULL)
            speller->spelt[place - speller->wanted.items] = true;
    }
    MB_PUSH(speller->scene->arena, &speller->values, value);
    return true;
}

/* The forms that count no arguments serve other command lines too, so they go first. */
static bool offer_numbered(struct speller *speller, const char *goal, char letter, int index,
                           const char *tail)
{
    struct mb_arena *arena = speller->scene->arena;
    bool is_last = speller->are_paths && letter == 'a' && speller->scene->argv[index + 1] == NULL;
    return (speller->are_paths && offer(speller, goal, mb_format(arena, "%%%c%s", letter, tail))) ||
           (is_last && offer(speller, goal, mb_format(arena, "%%l%s", tail))) ||
           offer(speller, goal, mb_format(arena, "%%%c%d%s", letter, index, tail));
}

static bool offer_argument(struct speller *speller, const char *goal, int index)
{
    const struct mb_scene *scene = speller->scene;
    const char *word = scene->argv[index];
    if (mb_equal(speller->are_paths ? resolve(scene, word) : word, goal))
        return offer_numbered(speller, goal, 'a', index, "");
    if (word[0] != '-' || word[1] == '\0' || word[2] == '\0')
        return false;
    int length = word[1] == '-' ? (int)strcspn(word, "=") : 2;
    const char *value = word + length + (word[1] == '-' && word[length] == '=');
    return *value != '\0' && mb_equal(speller->are_paths ? resolve(scene, value) : value, goal) &&
           offer(speller, goal, mb_format(scene->arena, "%%[%.*s]", length, word));
}

/* What follows a meta-value to turn the name `from` into `to`; NULL if they are not alike. */
static const char *derivation(struct mb_arena *arena, const char *from, const char *to)
{
    const char *dot = strrchr(from, '.');
    if (mb_starts_with(to, from) && strchr(".,-_~", to[strlen(from)]) != NULL)
        return mb_type_word(arena, to + strlen(from));
    if (dot == NULL || dot == from || !mb_equal(mb_type_word(arena, dot), dot))
        return NULL;
    size_t stem = (size_t)(dot - from);
    if (strncmp(from, to, stem) != 0 || strchr(".", to[stem]) == NULL)
        return NULL;
    return mb_format(arena, "~%s%s%s", dot, to[stem] ? "=" : "", mb_type_word(arena, to + stem));
}

static bool offer_derived(struct speller *speller, const char *goal, int index)
{
    const char *from = mb_path_base(speller->scene->argv[index]);
    const char *tail = *from ? derivation(speller->scene->arena, from, mb_path_base(goal)) : NULL;
    return tail != NULL && (offer_numbered(speller, goal, 'a', index, tail) ||
                            offer_numbered(speller, goal, 'b', index, tail));
}

static bool offer_each(struct speller *speller, const char *goal,
                       bool (*offer_one)(struct speller *, const char *, int))
{
    for (int index = 1; speller->scene->argv[index] != NULL; index++)
        if (offer_one(speller, goal, index))
            return true;
    return false;
}

static void spell_path(struct speller *speller, const char *path)
{
    const struct mb_scene *scene = speller->scene;
    if (offer(speller, path, "%o") || offer_each(speller, path, offer_argument) ||
        offer(speller, path, "%t") || offer(speller, path, "%u") ||
        offer_each(speller, path, offer_derived))
        return;
    /* A program that lists where it is would list an argument instead, if it had one. */
    if (speller->for_reading && offer(speller, path, "%d")) {
        MB_PUSH(scene->arena, &speller->values, "%a");
        return;
    }
    const char *rest = mb_scene_is_personal(scene, path) ? NULL : beneath(path, scene->cwd);
    MB_PUSH(scene->arena, &speller->values,
            rest != NULL ? mb_format(scene->arena, "%%c%s", mb_type_word(scene->arena, rest))
                         : mb_spell_literal(scene, path));
}

static struct speller start(const struct mb_scene *scene, const mb_strings *wanted)
{
    return (struct speller){scene, sorted(scene->arena, wanted),
                            .spelt = mb_alloc(scene->arena, wanted->count + 1, sizeof(bool))};
}

static const char *as_argument(const struct speller *speller)
{
    struct mb_arena *arena = speller->scene->arena;
    const char *text = "";
    MB_EACH(value, &speller->values)
        text = mb_format(arena, "%s%s%s", text, *text != '\0' ? "," : "", *value);
    return speller->values.count > 1 ? mb_format(arena, "{%s}", text) : text;
}

const char *mb_spell_paths(const struct mb_scene *scene, const mb_strings *paths,
                           const mb_strings *spare)
{
    struct speller speller = start(scene, paths);
    speller.are_paths = true;
    speller.for_reading = spare != NULL;
    if (spare != NULL)
        speller.spare = sorted(scene->arena, spare);
    MB_EACH(path, &speller.wanted)
        if (speller.values.count < VALUES_MAX && !is_spelt(&speller, *path))
            spell_path(&speller, *path);
    return as_argument(&speller);
}

const char *mb_spell_words(const struct mb_scene *scene, const mb_strings *words,
                           const char *from_urls)
{
    struct speller speller = start(scene, words);
    MB_EACH(word, &speller.wanted)
        if (speller.values.count < VALUES_MAX && !is_spelt(&speller, *word) &&
            !(from_urls != NULL && offer(&speller, *word, from_urls)) &&
            !offer_each(&speller, *word, offer_argument))
            MB_PUSH(scene->arena, &speller.values, *word);
    return as_argument(&speller);
}
