/* Search trees that are built, walked and freed: pointers, and a comparison by pointer. */
#include "kernel.h"

enum { NODES = 20000, ROUNDS = 90 };

struct node {
    struct node *sides[2];
    uint32_t key;
};

static int rising(uint32_t a, uint32_t b)
{
    return a > b;
}

static int falling(uint32_t a, uint32_t b)
{
    return a < b;
}

static int (*volatile orders[])(uint32_t, uint32_t) = {rising, falling};

static uint64_t take_apart(struct node *node, uint64_t sum)
{
    if (node == NULL)
        return sum;
    sum = take_apart(node->sides[1], take_apart(node->sides[0], sum) * 31 + node->key);
    free(node);
    return sum;
}

static uint64_t kernel(void)
{
    uint64_t sum = 0;
    for (int round = 0; round < ROUNDS; round++) {
        int (*order)(uint32_t, uint32_t) = orders[round % 2];
        struct node *root = NULL;
        for (int i = 0; i < NODES; i++) {
            struct node *node = zeroed(1, sizeof *node), **place = &root;
            node->key = next_random();
            while (*place != NULL)
                place = &(*place)->sides[order(node->key, (*place)->key)];
            *place = node;
        }
        sum = take_apart(root, sum);
    }
    return sum;
}
