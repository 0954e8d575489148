/* The tree of names that rules hang on. */
#include "core/policy/policy.h"

#include "base/text.h"

enum { FIRST_BUCKETS = 256, NODES_PER_BUCKET = 2 };

static struct mb_node **bucket(const struct mb_policy *policy, const struct mb_node *parent,
                               struct mb_part name)
{
    uint32_t hash = mb_text_hash((uint32_t)((uintptr_t)parent >> 3), name.name, name.length);
    return &policy->buckets[(hash ^ hash >> 16) & (policy->bucket_count - 1)];
}

static void file_node(struct mb_policy *policy, struct mb_node *node)
{
    struct mb_node **head =
        bucket(policy, node->parent, (struct mb_part){node->name, strlen(node->name)});
    node->same_hash = *head;
    *head = node;
}

static void rehash(struct mb_policy *policy, size_t bucket_count)
{
    policy->bucket_count = bucket_count;
    policy->buckets = mb_arena_alloc(policy->arena, bucket_count, sizeof(struct mb_node *));
    for (struct mb_node *node = policy->root->first_child; node != NULL; node = mb_node_next(node))
        file_node(policy, node);
}

struct mb_policy *mb_policy_new(struct mb_arena *arena)
{
    struct mb_policy *policy = MB_NEW(arena, struct mb_policy);
    policy->arena = arena;
    policy->root = mb_arena_alloc(arena, 1, sizeof *policy->root + 1);
    policy->root->kind = MB_DIRECTORY;
    policy->root->marks = MB_TRAVERSABLE;
    rehash(policy, FIRST_BUCKETS);
    return policy;
}

static struct mb_node *find(const struct mb_policy *policy, const struct mb_node *parent,
                            struct mb_part name)
{
    struct mb_node *node = parent->first_child != NULL ? *bucket(policy, parent, name) : NULL;
    while (node != NULL && (node->parent != parent || !mb_part_is(name, node->name)))
        node = node->same_hash;
    return node;
}

const struct mb_node *mb_policy_find(const struct mb_policy *policy, const struct mb_node *parent,
                                     struct mb_part name)
{
    return find(policy, parent, name);
}

struct mb_node *mb_policy_child(struct mb_policy *policy, struct mb_node *parent,
                                struct mb_part name)
{
    struct mb_node *node = find(policy, parent, name);
    if (node != NULL)
        return node;
    if (++policy->node_count > NODES_PER_BUCKET * policy->bucket_count)
        rehash(policy, 4 * policy->bucket_count);
    node = mb_arena_alloc(policy->arena, 1, offsetof(struct mb_node, name) + name.length + 4);
    memcpy(node->name, name.name, name.length);
    node->parent = parent;
    node->next_sibling = parent->first_child;
    parent->first_child = node;
    file_node(policy, node);
    return node;
}

struct mb_node *mb_policy_node(struct mb_policy *policy, const char *path)
{
    struct mb_node *node = policy->root;
    for (struct mb_part part; mb_path_next(&path, &part);)
        node = mb_policy_child(policy, node, part);
    return node;
}

struct mb_node *mb_node_next(const struct mb_node *node)
{
    if (node->first_child != NULL)
        return node->first_child;
    while (node != NULL && node->next_sibling == NULL)
        node = node->parent;
    return node != NULL ? node->next_sibling : NULL;
}

bool mb_node_path(const struct mb_node *node, char path[PATH_MAX])
{
    size_t length = 0;
    for (const struct mb_node *above = node; above->parent != NULL; above = above->parent)
        length += 1 + strlen(above->name);
    memcpy(path, "/", sizeof "/");
    if (length >= PATH_MAX)
        return false;
    if (length > 0)
        path[length] = '\0';
    for (; node->parent != NULL; node = node->parent) {
        size_t size = strlen(node->name);
        length -= size + 1;
        path[length] = '/';
        memcpy(path + length + 1, node->name, size);
    }
    return true;
}

static void mark_above(struct mb_node *node, bool special)
{
    while ((node = node->parent) != NULL) {
        node->marks |= MB_TRAVERSABLE;
        node->special_below = node->special_below || special;
    }
}

void mb_policy_mark(struct mb_node *node, unsigned marks)
{
    node->marks |= marks;
    mark_above(node, marks & (MB_PRIVATE_DIR | MB_PROCESSES));
}

void mb_policy_redirect(struct mb_policy *policy, struct mb_node *node, struct mb_redirect redirect)
{
    struct mb_redirect *copy = MB_NEW(policy->arena, struct mb_redirect);
    *copy = redirect;
    node->redirect = copy;
    mark_above(node, true);
}

void mb_policy_add(struct mb_policy *policy, struct mb_node *node, struct mb_rule rule)
{
    for (const struct mb_rule *old = node->rules; old != NULL; old = old->next)
        if (old->allow == rule.allow && old->pattern == NULL && rule.pattern == NULL &&
            old->except == NULL && !(rule.rights & ~old->rights))
            return;
    struct mb_rule *copy = MB_NEW(policy->arena, struct mb_rule);
    *copy = rule;
    copy->next = node->rules;
    node->rules = copy;

    if (rule.allow)
        mark_above(node, false);
    for (struct mb_node *above = node->parent; above != NULL; above = above->parent)
        *(rule.allow ? &above->allowed_below : &above->denied_below) |= rule.rights;
}
