#include "core/net/dns.h"

#include "base/text.h"

#include <arpa/nameser.h>
#include <ctype.h>
#include <errno.h>

enum {
    FLAGS_AT = 2,
    CODE_AT = 3,
    QUESTIONS_AT = 4,
    ANSWERS_AT = 6,
    IS_ANSWER = 0x80,
    OPCODE = 0x78,
    WANTS_RECURSION = 0x01,
    RECURSES = 0x80,
    NAME_BYTES = 254,
    TTL_SECONDS = 30,
};

bool mb_dns_is_endpoint(const struct mb_endpoint *endpoint)
{
    return endpoint->port == MB_DNS_PORT &&
           mb_equal(mb_address_text(&endpoint->address).text, MB_DNS_ADDRESS);
}

static unsigned read16(const uint8_t *bytes)
{
    return (unsigned)bytes[0] << 8 | bytes[1];
}

/* Returns where the question ends, or 0. `name` is empty unless it is a plain host name. */
static size_t read_question(const uint8_t *message, size_t size, char name[NAME_BYTES])
{
    size_t at = NS_HFIXEDSZ, length = 0;
    bool plain = true;
    for (; at < size && message[at] != 0; at += message[at] + 1U) {
        size_t label = message[at];
        if (label > NS_MAXLABEL || at + label >= size || length + label >= NAME_BYTES)
            return 0;
        for (size_t i = 1; i <= label; i++) {
            int c = message[at + i];
            plain = plain && isascii(c) && (isalnum(c) || c == '-' || c == '_');
            name[length++] = (char)tolower(c);
        }
        name[length++] = '.';
    }
    name[plain && length > 0 ? length - 1 : 0] = '\0';
    return at + 1 + NS_QFIXEDSZ <= size ? at + 1 + NS_QFIXEDSZ : 0;
}

void mb_dns_question(const uint8_t *message, size_t size, char name[MB_DNS_BYTES])
{
    if (read_question(message, size, name) == 0)
        name[0] = '\0';
}

static size_t add_record(uint8_t *message, size_t size, unsigned type,
                         const struct mb_address *address)
{
    uint8_t length = mb_address_is_v4(address) ? NS_INADDRSZ : NS_IN6ADDRSZ;
    const uint8_t head[] = {NS_CMPRSFLGS, NS_HFIXEDSZ, 0,     (uint8_t)type, 0, ns_c_in, 0, 0, 0,
                            TTL_SECONDS,  0,           length};
    if (type != (length == NS_INADDRSZ ? ns_t_a : ns_t_aaaa) ||
        size + sizeof head + length > MB_DNS_BYTES)
        return size;
    memcpy(message + size, head, sizeof head);
    memcpy(message + size + sizeof head, address->bytes + sizeof address->bytes - length, length);
    message[ANSWERS_AT + 1]++;
    return size + sizeof head + length;
}

size_t mb_dns_answer(const struct mb_network *network, uint8_t message[MB_DNS_BYTES], size_t size)
{
    char name[NAME_BYTES];
    if (size < NS_HFIXEDSZ || message[FLAGS_AT] & (IS_ANSWER | OPCODE) ||
        read16(message + QUESTIONS_AT) != 1 || (size = read_question(message, size, name)) == 0)
        return 0;
    unsigned type = read16(message + size - NS_QFIXEDSZ);
    struct mb_answers answers = {.count = 0};
    int result = name[0] != '\0' && network->dns_cache != NULL && mb_net_resolves(network, name)
                     ? 0
                     : -ENOENT;
    if (result == 0 && (type == ns_t_a || type == ns_t_aaaa))
        result = mb_dns_cache_look_up(network->dns_cache, name, &answers);

    message[FLAGS_AT] = IS_ANSWER | (message[FLAGS_AT] & WANTS_RECURSION);
    message[CODE_AT] = RECURSES | (result == 0         ? ns_r_noerror
                                   : result == -ENOENT ? ns_r_nxdomain
                                                       : ns_r_servfail);
    memset(message + ANSWERS_AT, 0, NS_HFIXEDSZ - ANSWERS_AT);
    for (size_t i = 0; i < answers.count; i++)
        size = add_record(message, size, type, &answers.addresses[i]);
    return size;
}
