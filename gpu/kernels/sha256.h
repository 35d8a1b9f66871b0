/* SHA-256 of a message of exactly 64 bytes, in big-endian words. */
#pragma once

#include "gpu/kernels/platform.h"
#include "gpu/kernels/sha256_constants.h"

CONSTANT_TABLE u32 sha256_inputs[128] = {SHA256_CONSTANTS, SHA256_PADDING_INPUTS};

/* The eight working variables stay where they are, and their names move round by one. */
DEVICE void sha256_round(u32 working[8], u32 round, u32 input)
{
    u32 a = working[(0 - round) % 8], b = working[(1 - round) % 8], c = working[(2 - round) % 8];
    u32 e = working[(4 - round) % 8], f = working[(5 - round) % 8], g = working[(6 - round) % 8];
    u32 sum = working[(7 - round) % 8] + input + ((e & f) ^ (~e & g)) +
              (rotate_right(e, 6) ^ rotate_right(e, 11) ^ rotate_right(e, 25));
    working[(3 - round) % 8] += sum;
    working[(7 - round) % 8] = sum + ((a & b) ^ (a & c) ^ (b & c)) +
                               (rotate_right(a, 2) ^ rotate_right(a, 13) ^ rotate_right(a, 22));
}

/* Replaces one word of the schedule by the one that comes 16 later. */
DEVICE void sha256_extend(u32 schedule[16], u32 i)
{
    u32 early = schedule[(i + 1) % 16], late = schedule[(i + 14) % 16];
    schedule[i] += schedule[(i + 9) % 16] +
                   (rotate_right(early, 7) ^ rotate_right(early, 18) ^ early >> 3) +
                   (rotate_right(late, 17) ^ rotate_right(late, 19) ^ late >> 10);
}

/* Uses up the message. One loop of 16 rounds serves both blocks, to keep the code small. */
DEVICE void sha256_of_block(u32 digest[8], u32 message[16])
{
    const u32 initial[8] = {SHA256_INITIAL};
    u32 working[8];
    UNROLL
    for (u32 i = 0; i < 8; i++)
        digest[i] = working[i] = initial[i];

    NO_UNROLL
    for (u32 round = 0; round < 128; round += 16) {
        UNROLL
        for (u32 i = 0; i < 16; i++)
            sha256_round(working, i, message[i] + sha256_inputs[round + i]);
        if (round < 48) {
            UNROLL
            for (u32 i = 0; i < 16; i++)
                sha256_extend(message, i);
        } else if (round % 64 == 48) {
            UNROLL
            for (u32 i = 0; i < 8; i++) {
                digest[i] = working[i] += digest[i];
                message[i] = message[8 + i] = 0;
            }
        }
    }
}
