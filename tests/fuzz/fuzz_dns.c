/* Any bytes as a query to the name server of a box that may look up no name. */
#include "core/net/dns.h"
#include "fuzz.h"

#include <arpa/nameser.h>

enum { ID_BYTES = 2, FLAGS_AT = 2, CODE_AT = 3, ANSWERS_AT = 6, IS_ANSWER = 0x80, CODE = 0x0f };

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    /* Each name is compared with these, and none passes: the second denies what the first allows.
     */
    static struct mb_net_rule items[] = {
        {true, MB_CONNECT, MB_TCP, {.kind = MB_HOST_DOMAIN, .name = "test"}, {0, UINT16_MAX}},
        {false, MB_CONNECT, MB_TCP, {.kind = MB_HOST_ANY}, {0, UINT16_MAX}},
    };
    const mb_net_rules rules = {.items = items, .count = MB_COUNT(items)};
    const struct mb_network network = {&rules};
    uint8_t message[MB_DNS_BYTES];
    size = size < sizeof message ? size : sizeof message;
    memcpy(message, data, size);

    size_t answer = mb_dns_answer(&network, message, size);
    if (answer == 0)
        return 0;
    /* It gives back the question, says that there is no such name, and holds no record. */
    require(answer > NS_HFIXEDSZ + NS_QFIXEDSZ && answer <= size);
    require(memcmp(message, data, ID_BYTES) == 0);
    require(memcmp(message + NS_HFIXEDSZ, data + NS_HFIXEDSZ, answer - NS_HFIXEDSZ) == 0);
    require(message[FLAGS_AT] & IS_ANSWER && (message[CODE_AT] & CODE) == ns_r_nxdomain);
    for (size_t i = ANSWERS_AT; i < NS_HFIXEDSZ; i++)
        require(message[i] == 0);
    require(mb_dns_answer(&network, message, answer) == 0);
    return 0;
}
