/* CRC-32, a byte at a time from a table. */
#include "kernel.h"

enum { N = 1 << 20, ROUNDS = 120 };
static uint8_t message[N];
static uint32_t table[256];

static uint64_t kernel(void)
{
    uint32_t crc = UINT32_MAX;
    for (uint32_t byte = 0; byte < 256; byte++) {
        table[byte] = byte;
        for (int bit = 0; bit < 8; bit++)
            table[byte] = table[byte] >> 1 ^ (table[byte] & 1 ? 0xedb88320 : 0);
    }
    for (int i = 0; i < N; i++)
        message[i] = (uint8_t)next_random();
    for (int round = 0; round < ROUNDS; round++)
        for (int i = 0; i < N; i++)
            crc = crc >> 8 ^ table[(crc ^ message[i]) & 255];
    return crc;
}
