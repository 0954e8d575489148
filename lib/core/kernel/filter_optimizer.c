/* Range propagation, jump threading and dead code elimination. Classic BPF jumps only forwards, so
 * each takes one pass. */
#include "core/kernel/filter_optimizer.h"

#include "base/arena.h"

#include <stdint.h>
#include <stdlib.h>

enum {
    LOAD = BPF_LD | BPF_W | BPF_ABS,
    AND = BPF_ALU | BPF_AND | BPF_K,
    RETURN = BPF_RET | BPF_K,
    JUMP = BPF_JMP | BPF_JA,
    IF_EQUAL = BPF_JMP | BPF_JEQ | BPF_K,
    IF_ABOVE = BPF_JMP | BPF_JGT | BPF_K,
    IF_AT_LEAST = BPF_JMP | BPF_JGE | BPF_K,
};

struct node {
    uint32_t low, high; /* the accumulator's bounds on entry */
    uint16_t yes, no;   /* the successors, which are the same unless it is a live test */
    uint16_t same;      /* a later instruction that behaves as this one does; else this one */
    uint16_t place;     /* in the new filter */
    bool reached, kept;
};

/* Adds a way to reach `node`. False if the range is empty, so that there is none. */
static bool reach(struct node *node, int64_t low, int64_t high)
{
    if (low > high)
        return false;
    node->low = node->reached && node->low < low ? node->low : (uint32_t)low;
    node->high = node->reached && node->high > high ? node->high : (uint32_t)high;
    node->reached = true;
    return true;
}

static void propagate_test(struct sock_filter step, struct node *node, struct node *nodes)
{
    int64_t low = node->low, high = node->high, k = (int64_t)step.k + (step.code == IF_ABOVE);
    bool equal = step.code == IF_EQUAL;
    bool yes = reach(&nodes[node->yes], k > low ? k : low, equal && k < high ? k : high);
    bool no = equal ? reach(&nodes[node->no], low + (k == low), high - (k == high))
                    : reach(&nodes[node->no], low, k <= high ? k - 1 : high);
    if (!yes)
        node->yes = node->no;
    if (!no)
        node->no = node->yes;
}

static bool propagate_ranges(const struct mb_seccomp_filter *filter, struct node *nodes)
{
    reach(nodes, 0, 0);
    for (unsigned i = 0; i < filter->length; i++) {
        struct sock_filter step = filter->code[i];
        struct node *node = &nodes[i];
        if (!node->reached || step.code == RETURN)
            continue;
        node->yes = node->no = (uint16_t)(i + 1 + (step.code == JUMP ? step.k : 0));
        if (step.code == LOAD || step.code == AND) {
            reach(&nodes[node->yes], 0, step.code == AND ? step.k : UINT32_MAX);
        } else if (step.code == JUMP) {
            reach(&nodes[node->yes], node->low, node->high);
        } else if (step.code == IF_EQUAL || step.code == IF_ABOVE || step.code == IF_AT_LEAST) {
            node->yes += step.jt;
            node->no += step.jf;
            propagate_test(step, node, nodes);
        } else {
            return false;
        }
    }
    return true;
}

static void thread_jumps(const struct mb_seccomp_filter *filter, struct node *nodes)
{
    for (unsigned i = filter->length; i-- > 0;) {
        struct node *node = &nodes[i];
        node->same = (uint16_t)i;
        if (!node->reached || filter->code[i].code == RETURN)
            continue;
        uint16_t yes = nodes[node->yes].same, no = nodes[node->no].same;
        struct sock_filter next = filter->code[yes], other = filter->code[no];
        if (BPF_CLASS(filter->code[i].code) != BPF_JMP) {
            /* Nothing reads the value that this computes. */
            if (next.code == LOAD || next.code == RETURN)
                node->same = yes;
            continue;
        }
        if (yes == no || (next.code == RETURN && other.code == RETURN && next.k == other.k))
            node->same = yes < no ? yes : no;
        /* A test's offsets have 8 bits. */
        node->yes = yes - i - 1 <= UINT8_MAX ? yes : node->yes;
        node->no = no - i - 1 <= UINT8_MAX ? no : node->no;
    }
}

static void drop_dead_code(struct mb_seccomp_filter *filter, struct node *nodes)
{
    uint16_t length = 0;
    nodes[0].kept = true;
    for (unsigned i = 0; i < filter->length; i++) {
        nodes[i].place = length;
        length += nodes[i].kept;
        if (nodes[i].kept && filter->code[i].code != RETURN)
            nodes[nodes[i].yes].kept = nodes[nodes[i].no].kept = true;
    }
    for (unsigned i = 0; i < filter->length; i++) {
        struct sock_filter step = filter->code[i];
        unsigned yes = nodes[nodes[i].yes].place - nodes[i].place - 1U,
                 no = nodes[nodes[i].no].place - nodes[i].place - 1U;
        if (BPF_CLASS(step.code) == BPF_JMP)
            step = yes == no ? (struct sock_filter){JUMP, 0, 0, yes}
                             : (struct sock_filter){step.code, (uint8_t)yes, (uint8_t)no, step.k};
        if (nodes[i].kept)
            filter->code[nodes[i].place] = step;
    }
    filter->length = length;
}

void mb_filter_optimize(struct mb_seccomp_filter *filter)
{
    struct node *nodes = mb_heap_alloc(filter->length, sizeof *nodes);
    if (propagate_ranges(filter, nodes)) {
        thread_jumps(filter, nodes);
        drop_dead_code(filter, nodes);
    }
    free(nodes);
}
