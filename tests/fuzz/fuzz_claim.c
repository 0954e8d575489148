/* Any bytes as a script, a README and a .maptype file. */
#include "core/config/parse/claim.h"
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const enum mb_claim_form forms[] = {MB_CLAIM_IN_SCRIPT, MB_CLAIM_IN_PROSE,
                                               MB_CLAIM_ALONE};
    MB_SCOPED_ARENA(arena);
    struct mb_text text = {"claim", (const char *)data, size};
    for (size_t i = 0; i < MB_COUNT(forms); i++) {
        struct mb_err err;
        struct mb_claim claim = {{"link", "tool"}};
        int found = mb_claim_parse(&arena, text, forms[i], &claim, &err);
        if (failed(found, &err))
            require(err.status == MB_EXIT_REFUSED);
        else if (found)
            require(strlen(claim.type.text) <= MB_CLAIM_BYTES_MAX);
    }
    return 0;
}
