/* An interpreter of random instructions: a switch in a loop. */
#include "kernel.h"

enum { LENGTH = 64, ROUNDS = 2500000 };
static struct {
    uint8_t operation, to, from;
} program[LENGTH];
static uint32_t registers[16];

static void step(uint8_t operation, uint32_t *to, uint32_t from)
{
    switch (operation) {
    case 0:
        *to += from;
        break;
    case 1:
        *to -= from;
        break;
    case 2:
        *to ^= from >> 3;
        break;
    case 3:
        *to *= from | 1;
        break;
    case 4:
        *to = *to << 5 | *to >> 27;
        break;
    case 5:
        *to = ~*to;
        break;
    case 6:
        *to += *to < from;
        break;
    default:
        *to += 12345;
    }
}

static uint64_t kernel(void)
{
    uint64_t sum = 0;
    for (int i = 0; i < LENGTH; i++) {
        program[i].operation = next_random() % 8;
        program[i].to = next_random() % 16;
        program[i].from = next_random() % 16;
    }
    for (int round = 0; round < ROUNDS; round++)
        for (int i = 0; i < LENGTH; i++)
            step(program[i].operation, &registers[program[i].to], registers[program[i].from]);
    for (int i = 0; i < 16; i++)
        sum = sum * 31 + registers[i];
    return sum;
}
