#include "core/net/udp_peer_filter.h"

#include "base/fd.h"

#include <arpa/inet.h>
#include <linux/filter.h>
#include <stdlib.h>
#include <string.h>

/* A UDP socket's filter starts at the UDP header. The sender's address is first copied into the
 * scratch words 0 to 3, as rules hold it. */
enum {
    WORDS = 4,
    SOURCE_PORT_AT = 0,
    OWN_PORT_AT = 2,
    V4_SOURCE_AT = SKF_NET_OFF + 12,
    V6_SOURCE_AT = SKF_NET_OFF + 8,
    TEST_STEPS = 3 * WORDS + 6,
};

enum label { ADMITTED = 1, DENIED };

struct code {
    size_t length; /* may run past the room, which makes it too long */
    struct sock_filter steps[BPF_MAXINSNS];
    const struct mb_net_rule *rule; /* the one being written */
};

static void emit(struct code *code, uint16_t operation, uint32_t k, uint8_t yes, uint8_t no)
{
    if (code->length < BPF_MAXINSNS)
        code->steps[code->length] = (struct sock_filter){operation, yes, no, k};
    code->length++;
}

static void load_sender(struct code *code)
{
    const uint32_t mapped[] = {0, 0, 0xffff};
    emit(code, BPF_LD | BPF_B | BPF_ABS, (uint32_t)SKF_NET_OFF, 0, 0);
    emit(code, BPF_JMP | BPF_JGE | BPF_K, 0x60, 2 * WORDS + 1, 0);
    for (uint32_t i = 0; i < WORDS; i++) {
        if (i < WORDS - 1)
            emit(code, BPF_LD | BPF_IMM, mapped[i], 0, 0);
        else
            emit(code, BPF_LD | BPF_W | BPF_ABS, (uint32_t)V4_SOURCE_AT, 0, 0);
        emit(code, BPF_ST, i, 0, 0);
    }
    emit(code, BPF_JMP | BPF_JA, 2 * WORDS, 0, 0);
    for (uint32_t i = 0; i < WORDS; i++) {
        emit(code, BPF_LD | BPF_W | BPF_ABS, (uint32_t)V6_SOURCE_AT + 4 * i, 0, 0);
        emit(code, BPF_ST, i, 0, 0);
    }
}

static uint32_t word(const struct mb_address *address, size_t index)
{
    uint32_t value;
    memcpy(&value, address->bytes + 4 * index, sizeof value);
    return ntohl(value);
}

/* Aims the jumps since `start` that are marked `label` at the next step to be written. */
static void aim(struct code *code, size_t start, uint8_t label)
{
    for (size_t i = start; i < code->length && i < BPF_MAXINSNS; i++)
        if (code->steps[i].code == (BPF_JMP | BPF_JA) && code->steps[i].jt == label)
            code->steps[i] = (struct sock_filter){BPF_JMP | BPF_JA, .k = code->length - i - 1};
}

static void emit_test(struct code *code, const struct mb_address *address,
                      const struct mb_address *mask)
{
    const struct mb_net_rule *rule = code->rule;
    size_t end = code->length + TEST_STEPS;
#define TO_END ((uint8_t)(end - code->length - 1))
    for (uint32_t i = 0; i < WORDS; i++) {
        emit(code, BPF_LD | BPF_MEM, i, 0, 0);
        emit(code, BPF_ALU | BPF_AND | BPF_K, word(mask, i), 0, 0);
        emit(code, BPF_JMP | BPF_JEQ | BPF_K, word(address, i), 0, TO_END);
    }
    emit(code, BPF_LD | BPF_H | BPF_ABS,
         rule->direction == MB_ACCEPT ? OWN_PORT_AT : SOURCE_PORT_AT, 0, 0);
    emit(code, BPF_JMP | BPF_JGE | BPF_K, rule->ports.low, 0, TO_END);
    emit(code, BPF_JMP | BPF_JGT | BPF_K, rule->ports.high, TO_END, 0);
    emit(code, BPF_ALU | BPF_AND | BPF_K, rule->ports.mask, 0, 0);
    emit(code, BPF_JMP | BPF_JEQ | BPF_K, rule->ports.bits, 0, TO_END);
    emit(code, BPF_JMP | BPF_JA, 0, rule->allow ? ADMITTED : DENIED, 0);
#undef TO_END
}

static bool emit_name(void *context, const char *name, const struct mb_address *address)
{
    struct code *code = context;
    struct mb_address whole;
    memset(&whole, 0xff, sizeof whole);
    if (mb_net_rule_takes_name(code->rule, name, address))
        emit_test(code, address, &whole);
    return false;
}

/* A deny settles its own direction only. */
static void emit_direction(struct code *code, const struct mb_network *network,
                           enum mb_direction direction)
{
    static const struct mb_address nothing;
    size_t start = code->length;
    for (int allow = 0; allow <= 1; allow++) {
        MB_EACH(rule, network->rules) {
            if (rule->allow != allow || rule->direction != direction || !(rule->protocols & MB_UDP))
                continue;
            code->rule = rule;
            if (rule->host.kind == MB_HOST_ANY)
                emit_test(code, &nothing, &nothing);
            else if (rule->host.kind == MB_HOST_ADDRESSES)
                emit_test(code, &rule->host.address, &rule->host.mask);
            else
                (void)mb_dns_cache_any(network->dns_cache, emit_name, code);
        }
    }
    aim(code, start, DENIED);
}

static void emit_box(struct code *code, const struct mb_network *network)
{
    size_t start = code->length;
    emit_direction(code, network, MB_ACCEPT);
    emit_direction(code, network, MB_CONNECT);
    emit(code, BPF_RET | BPF_K, 0, 0, 0);
    aim(code, start, ADMITTED);
}

int mb_udp_peer_filter_attach(int socket, const struct mb_network *network)
{
    struct code *code = mb_heap_alloc(1, sizeof *code);
    load_sender(code);
    for (; network != NULL; network = network->outer)
        emit_box(code, network);
    emit(code, BPF_RET | BPF_K, UINT32_MAX, 0, 0);
    struct sock_fprog program = {(unsigned short)code->length, code->steps};
    int result = code->length > BPF_MAXINSNS
                     ? -ENOBUFS
                     : mb_checked(setsockopt(socket, SOL_SOCKET, SO_ATTACH_FILTER, &program,
                                             sizeof program));
    free(code);
    return result;
}
