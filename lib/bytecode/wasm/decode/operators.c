/* The types of arithmetic, comparison and conversion. */
#include "bytecode/wasm/decode/validate.h"

/* Each row holds from the opcode after the row before. */
static const struct {
    uint16_t last;
    char types[4];
} runs[] = {
    {0x44, ""},    {0x45, "ii"},  {0x4f, "iii"}, {0x50, "li"}, {0x5a, "lli"}, {0x60, "ffi"},
    {0x66, "ddi"}, {0x69, "ii"},  {0x78, "iii"}, {0x7b, "ll"}, {0x8a, "lll"}, {0x91, "ff"},
    {0x98, "fff"}, {0x9f, "dd"},  {0xa6, "ddd"}, {0xa7, "li"}, {0xa9, "fi"},  {0xab, "di"},
    {0xad, "il"},  {0xaf, "fl"},  {0xb1, "dl"},  {0xb3, "if"}, {0xb5, "lf"},  {0xb6, "df"},
    {0xb8, "id"},  {0xba, "ld"},  {0xbb, "fd"},  {0xbc, "fi"}, {0xbd, "dl"},  {0xbe, "if"},
    {0xbf, "ld"},  {0xc1, "ii"},  {0xc4, "ll"},  {0xff, ""},   {0x101, "fi"}, {0x103, "di"},
    {0x105, "fl"}, {0x107, "dl"},
};

const char *mb_wasm_operator_types(unsigned opcode)
{
    for (size_t i = 0; i < MB_COUNT(runs); i++)
        if (opcode <= runs[i].last)
            return runs[i].types[0] != '\0' ? runs[i].types : NULL;
    return NULL;
}

bool mb_wasm_operator(struct mb_validator *v, unsigned opcode)
{
    const char *types = mb_wasm_operator_types(opcode);
    if (types == NULL)
        return false;
    bool binary = types[2] != '\0';
    if (binary)
        (void)mb_wasm_pop(v, types[1]);
    (void)mb_wasm_pop(v, types[0]);
    mb_wasm_push(v, types[1 + binary]);
    return true;
}
