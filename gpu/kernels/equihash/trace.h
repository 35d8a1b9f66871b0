/* Follows candidates down to their leaves, and reports the valid ones, ordered and packed. */
#ifndef ADIT_EQUIHASH_TRACE_H
#define ADIT_EQUIHASH_TRACE_H

#include "gpu/kernels/equihash/gather.h"
#include "gpu/kernels/equihash/leaves.h"

struct tree {
    u32 leaves[SOLUTION_INDICES];
    u32 ordered[SOLUTION_INDICES + 1]; /* packing reads past the end, and ignores what it finds */
    u32 sum;                           /* of the last 32 bits of the leaves' hashes */
    u32 repeats;
    u32 number; /* among the results */
};

DEVICE bool share_a_parent(GLOBAL const struct level *level, u32 first, u32 second)
{
    halves one = level->parents[first], other = level->parents[second];
    halves straight = one ^ other, crossed = one ^ rotate_right(other, 16);
    return first / SLOTS == second / SLOTS && !(half_of(straight, 0) && half_of(straight, 1) &&
                                                half_of(crossed, 0) && half_of(crossed, 1));
}

/* Nearly all candidates with repeated leaves show it at the first step. */
DEVICE void sift_candidate(GLOBAL struct record *record, u32 number)
{
    GLOBAL const struct level *level = &record->levels[EQ_K - 1];
    struct candidate candidate = record->candidates[number];
    u32 first = address_of(level, candidate.bucket, half_of(candidate.slots, 0));
    u32 second = address_of(level, candidate.bucket, half_of(candidate.slots, 1));
    if (share_a_parent(level, first, second))
        return;
    u32 survivor = atomic_add(&record->survivor_count, 1u);
    if (survivor < SURVIVORS) {
        record->survivors[survivor][0] = first;
        record->survivors[survivor][1] = second;
    }
}

/* The bits of `path`, from the highest, choose a parent at each level. */
DEVICE u32 find_leaf(GLOBAL const struct record *record, u32 survivor, u32 path)
{
    u32 address = record->survivors[survivor][path >> (EQ_K - 1)];
    NO_UNROLL
    for (u32 level = EQ_K - 1; level > 0; level--) {
        u32 slot = half_of(record->levels[level].parents[address], path >> (level - 1) & 1);
        address = address_of(&record->levels[level - 1], address / SLOTS, slot);
    }
    return address / SLOTS * HASHES_PER_TILE * LEAVES_PER_HASH + record->levels[0].parents[address];
}

/* These include every bit that the stages did not compare. */
DEVICE u32 last_bits(const struct equihash_job *job, u32 lane, u32 leaf)
{
    struct digest digest = hash_input(job, lane, leaf / LEAVES_PER_HASH);
    u32 bits = 0;
    UNROLL
    for (u32 part = 0; part < LEAVES_PER_HASH; part++)
        if (part == leaf % LEAVES_PER_HASH)
            bits = bits_at(digest.words, (part + 1) * EQ_N - 32);
    return bits;
}

/* Of two subtrees, the one with the least leaf goes first. Notes any other leaf equal to this. */
DEVICE void order_leaf(SHARED struct tree *tree, u32 path)
{
    u32 leaf = tree->leaves[path], least = leaf, position = 0, repeats = 0;
    for (u32 size = 1; size < SOLUTION_INDICES; size *= 2) {
        SHARED const u32 *sibling = tree->leaves + ((path & ~(size - 1)) ^ size);
        u32 sibling_least = LEAVES;
        for (u32 i = 0; i < size; i++) {
            sibling_least = min(sibling_least, sibling[i]);
            repeats |= sibling[i] == leaf;
        }
        /* The tie that repeated leaves cause is broken too, so that no two positions are equal. */
        bool goes_second = sibling_least == least ? (path & size) != 0 : sibling_least < least;
        position |= goes_second ? size : 0;
        least = min(least, sibling_least);
    }
    tree->ordered[position] = leaf;
    if (repeats)
        atomic_or(&tree->repeats, 1u);
}

DEVICE u8 packed_byte(SHARED const struct tree *tree, u32 number)
{
    const u32 width = DIGIT_BITS + 1;
    u32 index = number * 8 / width, offset = number * 8 % width;
    u64 both = (u64)tree->ordered[index] << width | tree->ordered[index + 1];
    return (u8)(both >> (2 * width - 8 - offset));
}

DEVICE void trace_survivor(SHARED struct tree *tree, GLOBAL struct equihash_results *results,
                           GLOBAL const struct record *record, const struct equihash_job *job,
                           u32 lane, u32 survivor)
{
    u32 thread = thread_index();
    if (thread == 0)
        tree->sum = tree->repeats = tree->ordered[SOLUTION_INDICES] = 0;
    group_barrier();
    NO_UNROLL
    for (u32 path = thread; path < SOLUTION_INDICES; path += TRACE_THREADS) {
        tree->leaves[path] = find_leaf(record, survivor, path);
        atomic_xor(&tree->sum, last_bits(job, lane, tree->leaves[path]));
    }
    group_barrier();
    for (u32 path = thread; path < SOLUTION_INDICES; path += TRACE_THREADS)
        order_leaf(tree, path);
    group_barrier();
    if (thread == 0)
        tree->number = tree->sum || tree->repeats ? job->capacity : atomic_add(&results->count, 1u);
    group_barrier();
    if (tree->number >= job->capacity)
        return;

    GLOBAL u32 *nonces = (GLOBAL u32 *)(results + 1);
    GLOBAL u8 *solution = (GLOBAL u8 *)(nonces + job->capacity) + tree->number * SOLUTION_SIZE;
    if (thread == 0)
        nonces[tree->number] = job->first_nonce + lane;
    for (u32 number = thread; number < SOLUTION_SIZE; number += TRACE_THREADS)
        solution[number] = packed_byte(tree, number);
}

#endif
