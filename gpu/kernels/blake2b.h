/* BLAKE2b's compression function (RFC 7693), for kernels and for their host driver. */
#ifndef ADIT_BLAKE2B_H
#define ADIT_BLAKE2B_H

#include "gpu/kernels/platform.h"

enum {
    BLAKE2B_STATE_WORDS = 8,
    BLAKE2B_BLOCK_WORDS = 16,
    BLAKE2B_BLOCK_SIZE = 128,
    BLAKE2B_ROUNDS = 12,
};

/* Constants are locals, not CONSTANT_TABLEs, so that unrolling folds them into the code. */
DEVICE u64 blake2b_iv(u32 word)
{
    const u64 iv[BLAKE2B_STATE_WORDS] = {0x6a09e667f3bcc908, 0xbb67ae8584caa73b, 0x3c6ef372fe94f82b,
                                         0xa54ff53a5f1d36f1, 0x510e527fade682d1, 0x9b05688c2b3e6c1f,
                                         0x1f83d9abfb41bd6b, 0x5be0cd19137e2179};
    return iv[word];
}

/* The message word that a round takes at each of its sixteen steps, one hex digit a step. */
DEVICE u32 blake2b_schedule(u32 round, u32 step)
{
    const u64 sigma[10] = {0x0123456789abcdef, 0xea489fd61c02b753, 0xb8c052fdae367194,
                           0x7931dcbe265a40f8, 0x905724afe1bc683d, 0x2c6a0b834d75fe19,
                           0xc51fed4a0763928b, 0xdb7ec13950f4862a, 0x6fe9b308c2d714a5,
                           0xa2847615fb9e3cd0};
    return (u32)(sigma[round % 10] >> (60 - 4 * step)) & 15;
}

DEVICE void blake2b_mix(u64 *v, u32 a, u32 b, u32 c, u32 d, u64 first, u64 second)
{
    v[a] += v[b] + first;
    v[d] = rotate_right64(v[d] ^ v[a], 32);
    v[c] += v[d];
    v[b] = rotate_right64(v[b] ^ v[c], 24);
    v[a] += v[b] + second;
    v[d] = rotate_right64(v[d] ^ v[a], 16);
    v[c] += v[d];
    v[b] = rotate_right64(v[b] ^ v[c], 63);
}

DEVICE void blake2b_round(u64 *v, const u64 *block, u32 round)
{
    UNROLL
    for (u32 mix = 0; mix < 8; mix++) {
        u32 slant = mix / 4; /* four columns, then four diagonals */
        blake2b_mix(v, mix % 4, 4 + (mix + slant) % 4, 8 + (mix + 2 * slant) % 4,
                    12 + (mix + 3 * slant) % 4, block[blake2b_schedule(round, 2 * mix)],
                    block[blake2b_schedule(round, 2 * mix + 1)]);
    }
}

/* From a loop over the rounds, Intel's compiler would keep the schedule and the block in memory. */
DEVICE void blake2b_four_rounds(u64 *v, const u64 *block, u32 first)
{
    blake2b_round(v, block, first);
    blake2b_round(v, block, first + 1);
    blake2b_round(v, block, first + 2);
    blake2b_round(v, block, first + 3);
}

/* Absorbs a block. `length` counts the message's bytes up to the end of this block. */
DEVICE void blake2b_compress(u64 *state, const u64 *block, u32 length, bool is_last)
{
    u64 v[2 * BLAKE2B_STATE_WORDS];
    UNROLL
    for (u32 i = 0; i < BLAKE2B_STATE_WORDS; i++) {
        v[i] = state[i];
        v[i + 8] = blake2b_iv(i);
    }
    v[12] ^= length;
    v[14] = is_last ? ~v[14] : v[14];

    blake2b_four_rounds(v, block, 0);
    blake2b_four_rounds(v, block, 4);
    blake2b_four_rounds(v, block, 8);
    UNROLL
    for (u32 i = 0; i < BLAKE2B_STATE_WORDS; i++)
        state[i] ^= v[i] ^ v[i + 8];
}

#endif
