/* The Equihash solver's memory. docs/cpu.md explains the design.
 *
 * A hash is k + 1 digits, first bit first. An item of level L is the sum of 2^L hashes, in which
 * the first L digits cancel. The top bits of digit L choose its bucket; the rest are its key. Step
 * 0 makes level 0, the leaves, and step L + 1 joins the items of level L that agree in digit L.
 *
 * An item is a 32-bit link, then its hash bytes from the one in which the key starts. A leaf's link
 * is its index. Any other link names two items of the level below that share a key: the
 * later one's position << gap_bits | how many items of that key lie between the two. */
#pragma once

#include "gpu/cpu/engine.h"
#include "gpu/cpu/equihash/pages.h"

enum {
    CPU_LEVELS_MAX = 9,
    CPU_LINK_SIZE = sizeof(uint32_t),
    CPU_CACHE_LINE = 64,
};

struct cpu_geometry {
    unsigned n, k;
    unsigned digit_bits, bucket_bits;
    unsigned gap_bits; /* what the largest position leaves of a link */
};

static inline uint32_t cpu_bucket_count(const struct cpu_geometry *geometry)
{
    return 1U << geometry->bucket_bits;
}

static inline uint32_t cpu_key_count(const struct cpu_geometry *geometry)
{
    return 1U << (geometry->digit_bits - geometry->bucket_bits);
}

static inline uint32_t cpu_leaf_count(const struct cpu_geometry *geometry)
{
    return 2U << geometry->digit_bits;
}

/* The bit of the hash at which a level's key starts. */
static inline unsigned cpu_key_start(const struct cpu_geometry *geometry, unsigned level)
{
    return level * geometry->digit_bits + geometry->bucket_bits;
}

static inline uint32_t cpu_item_size(const struct cpu_geometry *geometry, unsigned level)
{
    return CPU_LINK_SIZE + geometry->n / 8 - cpu_key_start(geometry, level) / 8;
}

/* All that outlasts a step, by position: bucket * slots + slot. Slots go in order of arrival, and
 * slot 0 stands for none. */
struct cpu_level {
    uint32_t slots;
    uint32_t *links;
    uint16_t *earlier; /* the slot of the last item before this one that has its key */
};

/* What one thread needs for itself. */
struct cpu_task {
    _Alignas(CPU_CACHE_LINE) uint32_t *ends[2]; /* its chain for each bucket: even, odd levels */
    struct cpu_spares spares;

    /* The bucket in hand. */
    uint16_t *latest; /* for each key, the slot of its last item so far */
    uint8_t *items;   /* for each slot, up to CPU_ITEM_SPAN bytes */
    uint32_t *pairs;  /* later slot << 16 | earlier slot */
};

struct cpu_solver {
    const struct cpu_plan *plan;
    struct cpu_geometry geometry;
    struct cpu_task *tasks;

    struct cpu_work *work;
    uint32_t nonce;
    unsigned step; /* 0 to k */

    _Alignas(CPU_CACHE_LINE) atomic_uint next_piece;
    struct cpu_level levels[CPU_LEVELS_MAX];
    _Alignas(CPU_CACHE_LINE) struct cpu_pages pages;
};

/* Lists the 2^level leaves under a link of that level. False if some leaf comes twice. */
MUST_USE bool cpu_tree_leaves(const struct cpu_solver *solver, uint32_t *leaves, unsigned level,
                              uint32_t link);

/* Takes a link of level k, whose hashes sum to zero, and adds it to the results if it is a
 * solution.
 */
void cpu_tree_offer(const struct cpu_solver *solver, uint32_t link);
