/* The layout of the Equihash kernels' memory.
 *
 * An item is the bits of a hash, or of a sum of hashes, that are still to cancel, less the bucket
 * that its place implies. The first bit is the highest of the first word:
 *
 *     | key | next bucket | the item's share of a sum at the next level ... | zeros |
 *
 * Its address is tile * SLOTS + position. Its slot is its place in the bucket that gathers it. */
#ifndef ADIT_EQUIHASH_MEMORY_H
#define ADIT_EQUIHASH_MEMORY_H

#include "gpu/kernels/equihash/geometry.h"
#include "gpu/kernels/group.h"

#define LEVEL_SLOTS (BUCKETS * SLOTS)

/* Two 16-bit numbers, the first in the low half. */
typedef u32 halves;

/* One number for each of a thread's cells. */
struct cells {
    halves twos[CELLS / 2];
} __attribute__((aligned(LESSER(16, 2 * CELLS))));

/* What outlives a level's items, so that a candidate can be traced to its leaves. */
struct level {
    u32 parents[LEVEL_SLOTS];                /* by address: two slots, or a leaf within its tile */
    struct cells ends[BUCKETS][CELL_OWNERS]; /* by bucket and tile: the position after the cell */
    u16 first_slots[BUCKETS][CELL_OWNERS];   /* by bucket: where each owner's cells went */
};

/* Two items of the last level that cancel. */
struct candidate {
    u32 bucket;
    halves slots;
};

struct record {
    struct level levels[EQ_K];
    struct cells tile_ends[BUCKETS][CELL_OWNERS]; /* the newest `ends`, by tile and bucket */
    struct candidate candidates[CANDIDATES];
    u32 survivors[SURVIVORS][2]; /* addresses */
    u32 candidate_count, survivor_count;
} __attribute__((aligned(256)));

#define PREFIX_WORDS (DIVIDE_UP(GROUP_PREFIX_WORDS(THREADS), 4) * 4)

/* A stage's shared memory. It has only the planes that it uses. */
struct board {
    u32 prefix[PREFIX_WORDS];
    u32 planes[(1 + WORDS_MAX) * SLOTS];
} __attribute__((aligned(16)));

#define STAGE_SHARED_BYTES(stage) (4 * (PREFIX_WORDS + PLANES(stage) * CAPACITY(stage)))

DEVICE SHARED u32 *window(SHARED struct board *board)
{
    return board->planes;
}

/* The sorts count in bytes, four to an item, which spares a shift at each access. */
DEVICE SHARED u32 *window_at(SHARED struct board *board, u32 offset)
{
    return (SHARED u32 *)((SHARED u8 *)window(board) + offset);
}

DEVICE SHARED u32 *parked_words(SHARED struct board *board, u32 stage)
{
    return window(board) + CAPACITY(stage);
}

DEVICE u32 half_of(halves both, u32 which)
{
    return which ? both >> 16 : both & 0xffff;
}

/* The 32 bits of an item or a digest that start at `offset`. */
DEVICE u32 bits_at(const u32 *words, u32 offset)
{
    u32 word = offset / 32, shift = offset % 32;
    return shift ? funnel_right(words[word + 1], words[word], 32 - shift) : words[word];
}

/* An array of `length` items of up to seven words is an array of their first four words, then one
 * of the next two, then one of the last, as far as `count` has these. So every access is a whole
 * vector, and neighbouring threads fill whole sectors. OpenCL needs a copy for each address space.
 */
#define DEFINE_PUT(name, space)                                                                    \
    DEVICE void name(space u32 *array, u32 length, size_t index, const u32 *words, u32 count)      \
    {                                                                                              \
        u32 two = count & 4, one = count & 6;                                                      \
        if (count & 4)                                                                             \
            ((space u32x4 *)array)[index] = make_u32x4(words[0], words[1], words[2], words[3]);    \
        if (count & 2)                                                                             \
            ((space u32x2 *)(array + two * length))[index] =                                       \
                make_u32x2(words[two], words[two + 1]);                                            \
        if (count & 1)                                                                             \
            (array + one * length)[index] = words[one];                                            \
    }

#define DEFINE_GET(name, space, load4, load2, load1)                                               \
    DEVICE void name(u32 *words, space const u32 *array, u32 length, u32 index, u32 count)         \
    {                                                                                              \
        u32 two = count & 4, one = count & 6;                                                      \
        if (count & 4) {                                                                           \
            u32x4 part = load4((space const u32x4 *)array + index);                                \
            words[0] = part.x, words[1] = part.y, words[2] = part.z, words[3] = part.w;            \
        }                                                                                          \
        if (count & 2) {                                                                           \
            u32x2 part = load2((space const u32x2 *)(array + two * length) + index);               \
            words[two] = part.x, words[two + 1] = part.y;                                          \
        }                                                                                          \
        if (count & 1)                                                                             \
            words[one] = load1(array + one * length + index);                                      \
    }

DEFINE_PUT(put_global, GLOBAL)
DEFINE_PUT(put_shared, SHARED)
DEFINE_GET(get_global, GLOBAL, load_widely4, load_widely2, load_widely)
DEFINE_GET(get_shared, SHARED, *, *, *)

/* Each lane's share of the buffer that holds this level. */
#define LANE_WORDS(level) (LEVEL_SLOTS * STORED_WORDS((level) % 2))

#endif
