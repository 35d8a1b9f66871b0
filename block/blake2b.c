#include "block/blake2b.h"

#include "block/bytes.h"

#include <string.h>

static const uint64_t initial[8] = {
    0x6a09e667f3bcc908, 0xbb67ae8584caa73b, 0x3c6ef372fe94f82b, 0xa54ff53a5f1d36f1,
    0x510e527fade682d1, 0x9b05688c2b3e6c1f, 0x1f83d9abfb41bd6b, 0x5be0cd19137e2179,
};

/* The order in which each round takes the block's words. */
static const uint8_t schedule[10][16] = {
    {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15},
    {14, 10, 4, 8, 9, 15, 13, 6, 1, 12, 0, 2, 11, 7, 5, 3},
    {11, 8, 12, 0, 5, 2, 15, 13, 10, 14, 3, 6, 7, 1, 9, 4},
    {7, 9, 3, 1, 13, 12, 11, 14, 2, 6, 5, 10, 4, 0, 15, 8},
    {9, 0, 5, 7, 2, 4, 10, 15, 14, 1, 11, 12, 6, 8, 3, 13},
    {2, 12, 6, 10, 0, 11, 8, 3, 4, 13, 7, 5, 15, 14, 1, 9},
    {12, 5, 1, 15, 14, 13, 4, 10, 0, 7, 6, 3, 9, 2, 8, 11},
    {13, 11, 7, 14, 12, 1, 3, 9, 5, 0, 15, 4, 8, 6, 2, 10},
    {6, 15, 14, 9, 11, 3, 0, 8, 12, 2, 13, 7, 1, 4, 10, 5},
    {10, 2, 8, 4, 7, 6, 1, 5, 15, 11, 9, 14, 3, 12, 13, 0},
};

static inline uint64_t rotate(uint64_t word, unsigned bits)
{
    return word >> bits | word << (64 - bits);
}

static inline void mix(uint64_t *v, size_t a, size_t b, size_t c, size_t d, uint64_t x, uint64_t y)
{
    v[d] = rotate(v[d] ^ (v[a] += v[b] + x), 32);
    v[b] = rotate(v[b] ^ (v[c] += v[d]), 24);
    v[d] = rotate(v[d] ^ (v[a] += v[b] + y), 16);
    v[b] = rotate(v[b] ^ (v[c] += v[d]), 63);
}

static void compress(struct block_blake2b *state, bool is_last)
{
    uint64_t words[16], v[16];
    for (size_t i = 0; i < 16; i++)
        words[i] = block_load64(state->block + 8 * i);
    memcpy(v, state->chain, sizeof state->chain);
    memcpy(v + 8, initial, sizeof initial);
    v[12] ^= state->size;
    v[14] = is_last ? ~v[14] : v[14];
#pragma GCC unroll 12
    for (size_t round = 0; round < 12; round++) {
        const uint8_t *order = schedule[round % 10];
        mix(v, 0, 4, 8, 12, words[order[0]], words[order[1]]);
        mix(v, 1, 5, 9, 13, words[order[2]], words[order[3]]);
        mix(v, 2, 6, 10, 14, words[order[4]], words[order[5]]);
        mix(v, 3, 7, 11, 15, words[order[6]], words[order[7]]);
        mix(v, 0, 5, 10, 15, words[order[8]], words[order[9]]);
        mix(v, 1, 6, 11, 12, words[order[10]], words[order[11]]);
        mix(v, 2, 7, 8, 13, words[order[12]], words[order[13]]);
        mix(v, 3, 4, 9, 14, words[order[14]], words[order[15]]);
    }
    for (size_t i = 0; i < 8; i++)
        state->chain[i] ^= v[i] ^ v[i + 8];
}

void block_blake2b_start(struct block_blake2b *state, size_t digest_size,
                         const uint8_t personal[BLOCK_BLAKE2B_PERSONAL_SIZE])
{
    *state = (struct block_blake2b){0};
    memcpy(state->chain, initial, sizeof initial);
    state->chain[0] ^= 0x01010000 | digest_size; /* no key, and no tree */
    state->chain[6] ^= block_load64(personal);
    state->chain[7] ^= block_load64(personal + 8);
}

void block_blake2b_add(struct block_blake2b *state, const uint8_t *bytes, size_t size)
{
    for (size_t i = 0; i < size; i++) {
        if (state->held == sizeof state->block) {
            compress(state, false);
            memset(state->block, 0, sizeof state->block);
            state->held = 0;
        }
        state->block[state->held++] = bytes[i];
        state->size++;
    }
}

void block_blake2b_finish(struct block_blake2b *state, uint8_t digest[BLOCK_BLAKE2B_DIGEST_MAX])
{
    compress(state, true);
    for (size_t i = 0; i < 8; i++)
        block_store64(digest + 8 * i, state->chain[i]);
}
