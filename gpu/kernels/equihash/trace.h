/* Follows candidates down to their leaves, and reports the valid ones, ordered and packed.
 *
 * A leaf of a candidate is named by its path, whose bits, from the highest, choose a parent at each
 * level. */
#ifndef ADIT_EQUIHASH_TRACE_H
#define ADIT_EQUIHASH_TRACE_H

#include "gpu/kernels/equihash/gather.h"
#include "gpu/kernels/equihash/leaves.h"

#define HASH_WORDS DIVIDE_UP(EQ_N, 32)

struct tree {
    u32 leaves[SOLUTION_INDICES];
    u32 ordered[SOLUTION_INDICES + 1]; /* packing reads past the end, and ignores what it finds */
    u32 sum[HASH_WORDS];               /* of the leaves' hashes */
    u32 repeats;
    u32 number; /* among the results */
};

DEVICE bool share_a_parent(struct kept kept, u32 first, u32 second)
{
    if (first / tile_stride(EQ_K - 1) != second / tile_stride(EQ_K - 1))
        return false;
    halves one = pair_slots(load_origin(kept, first, EQ_K - 1));
    halves other = pair_slots(load_origin(kept, second, EQ_K - 1));
    halves straight = one ^ other, crossed = one ^ rotate_right(other, 16);
    return !(half_of(straight, 0) && half_of(straight, 1) && half_of(crossed, 0) &&
             half_of(crossed, 1));
}

/* Nearly all candidates with repeated leaves show it at the first step. */
DEVICE void sift_candidate(GLOBAL struct lane_state *state, struct kept kept, u32 number)
{
    struct candidate candidate = state->candidates[number];
    u32 first = address_of(kept.tables, candidate.bucket, half_of(candidate.slots, 0), EQ_K - 1);
    u32 second = address_of(kept.tables, candidate.bucket, half_of(candidate.slots, 1), EQ_K - 1);
    if (share_a_parent(kept, first, second))
        return;
    u32 survivor = atomic_add(&state->survivor_count, 1u);
    if (survivor < SURVIVORS) {
        state->ancestors[survivor][0] = first;
        state->ancestors[survivor][SOLUTION_INDICES / 2] = second;
    }
}

/* Replaces the item of a level that `path` is the first to reach by its two parents. */
DEVICE void trace_item(GLOBAL u32 *ancestors, struct kept kept, struct kept below, u32 path,
                       u32 level)
{
    u32 address = ancestors[path], bucket = address / tile_stride(level);
    halves slots = pair_slots(load_origin(kept, address, level));
    u32 first = address_of(below.tables, bucket, half_of(slots, 0), level - 1);
    u32 second = address_of(below.tables, bucket, half_of(slots, 1), level - 1);
    ancestors[path] = first;
    ancestors[path + (1 << (level - 1))] = second;
}

DEVICE void add_hash(SHARED struct tree *tree, const struct equihash_job *job, u32 lane, u32 leaf)
{
    struct digest digest = hash_input(job, lane, leaf / LEAVES_PER_HASH);
    UNROLL
    for (u32 word = 0; word < HASH_WORDS; word++) {
        u32 bits = 0;
        UNROLL
        for (u32 part = 0; part < LEAVES_PER_HASH; part++) {
            u32 own = settled(bits_at(digest.words, part * EQ_N + LESSER(32 * word, EQ_N - 32)));
            bits = part == leaf % LEAVES_PER_HASH ? own : bits;
        }
        atomic_xor(&tree->sum[word], bits);
    }
}

/* Finds the leaves, and whether their hashes cancel, in the bits that no stage compared too. */
DEVICE bool sums_to_zero(SHARED struct tree *tree, GLOBAL const u32 *ancestors, struct kept kept,
                         const struct equihash_job *job, u32 lane)
{
    if (thread_index() < HASH_WORDS)
        tree->sum[thread_index()] = 0;
    group_barrier();
    NO_UNROLL
    for (u32 path = thread_index(); path < SOLUTION_INDICES; path += TRACE_THREADS) {
        u32 tile = ancestors[path] / tile_stride(0);
        tree->leaves[path] = tile * LEAVES_PER_TILE + load_origin(kept, ancestors[path], 0);
        add_hash(tree, job, lane, tree->leaves[path]);
    }
    group_barrier();
    u32 bits = 0;
    for (u32 word = 0; word < HASH_WORDS; word++)
        bits |= tree->sum[word];
    return bits == 0;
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

DEVICE void report_survivor(SHARED struct tree *tree, GLOBAL struct equihash_results *results,
                            GLOBAL const u32 *ancestors, struct kept kept,
                            const struct equihash_job *job, u32 lane)
{
    u32 thread = thread_index();
    if (thread == 0)
        tree->repeats = tree->ordered[SOLUTION_INDICES] = 0;
    bool is_zero = sums_to_zero(tree, ancestors, kept, job, lane);
    for (u32 path = thread; is_zero && path < SOLUTION_INDICES; path += TRACE_THREADS)
        order_leaf(tree, path);
    group_barrier();
    if (thread == 0)
        tree->number = is_zero && !tree->repeats ? atomic_add(&results->count, 1u) : job->capacity;
    group_barrier();
    if (tree->number >= job->capacity)
        return;

    /* By bytes, since Mesa's rusticl miscompiles a cast of results + 1. */
    GLOBAL u8 *nonces = (GLOBAL u8 *)results + sizeof *results;
    GLOBAL u8 *solution = nonces + sizeof(u32) * job->capacity + tree->number * SOLUTION_SIZE;
    if (thread == 0)
        ((GLOBAL u32 *)nonces)[tree->number] = job->first_nonce + lane;
    for (u32 number = thread; number < SOLUTION_SIZE; number += TRACE_THREADS)
        solution[number] = packed_byte(tree, number);
}

#endif
