/* Stage 0: hashes the input into the leaves of one tile. */
#ifndef ADIT_EQUIHASH_LEAVES_H
#define ADIT_EQUIHASH_LEAVES_H

#include "gpu/kernels/equihash/tile.h"

/* The digest as a string of bits, like an item, and a word of zeros after it. */
struct digest {
    u32 words[2 * BLAKE2B_STATE_WORDS + 1];
};

DEVICE struct digest hash_input(const struct equihash_job *job, u32 lane, u32 number)
{
    /* If LLVM sees a loop's counter enter the hash's additions, it takes minutes over them. */
    u64 block[BLAKE2B_BLOCK_WORDS] = {job->tail,
                                      (u64)settled(number) << 32 | (job->first_nonce + lane)};
    u64 state[BLAKE2B_STATE_WORDS];
    UNROLL
    for (u32 i = 0; i < BLAKE2B_STATE_WORDS; i++)
        state[i] = job->midstate[i];
    blake2b_compress(state, block, EQUIHASH_INPUT_SIZE + sizeof(number), true);

    struct digest digest = {{0}};
    UNROLL
    for (u32 i = 0; i < 2 * BLAKE2B_STATE_WORDS; i++)
        digest.words[i] = swap_bytes((u32)(state[i / 2] >> i % 2 * 32));
    return digest;
}

/* Takes the leaf that is part `part` of a digest into a row. */
DEVICE void take_leaf(struct group group, struct registers *own, const struct digest *digest,
                      u32 part, u32 slot, u32 row)
{
    u32 *words = own->words[row];
    UNROLL
    for (u32 i = 0; i < ITEM_WORDS(0); i++)
        words[i] = bits_at(digest->words, part * EQ_N + BUCKET_BITS + 32 * i);
    words[ITEM_WORDS(0) - 1] &= ~0u << spare_bits(0);
    stash(group, slot, words);
    own->ranks[row] = take_rank(group, bits_at(digest->words, part * EQ_N) >> (32 - BUCKET_BITS));
}

/* Frees the last rows for the next hash. Moving registers lets one copy of the hash's code fill
 * every row; a copy for each would overflow the instruction cache. */
DEVICE void shift_rows(struct group group, struct registers *own)
{
    UNROLL
    for (u32 row = 0; row < LEAF_ROWS; row++) {
        bool is_freed = row + LEAVES_PER_HASH >= LEAF_ROWS;
        own->ranks[row] = is_freed ? NO_RANK : own->ranks[row + LEAVES_PER_HASH];
        UNROLL
        for (u32 i = group.stashed; i < ITEM_WORDS(0); i++)
            own->words[row][i] = is_freed ? 0 : own->words[row + LEAVES_PER_HASH][i];
    }
}

DEVICE void make_leaves(struct group group, struct arrays to, const struct equihash_job *job,
                        u32 lane, u32 tile)
{
    struct registers own = {{{0}}};
    reset_counters(group, BUCKETS);
    group_barrier();
    NO_UNROLL
    for (u32 step = 0; step < HASHES_PER_THREAD; step++) {
        u32 number = tile * HASHES_PER_TILE + place_in(step);
        shift_rows(group, &own);
        if (place_in(step) >= HASHES_PER_TILE)
            continue;
        struct digest digest = hash_input(job, lane, number);
        UNROLL
        for (u32 part = 0; part < LEAVES_PER_HASH; part++)
            if (number * LEAVES_PER_HASH + part < LEAVES)
                take_leaf(group, &own, &digest, part, place_in(step) * LEAVES_PER_HASH + part,
                          LEAF_ROWS - LEAVES_PER_HASH + part);
    }
    u32 count = sort_parents(group, &own, to.kept.tables, tile);
    store_tile(group, to, &own, tile, count);
}

#endif
