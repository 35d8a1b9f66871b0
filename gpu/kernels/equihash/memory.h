/* The layout of the Equihash kernels' device memory.
 *
 * An item is the bits of a hash, or of a sum of hashes, that are still to cancel, less the bucket
 * that its place implies. The first bit is the highest of the first word:
 *
 *     | key | next bucket | the item's share of a sum at the next level ... | spare bits |
 *
 * Its address is tile * tile_stride() + position. Its slot is its place in the bucket that gathers
 * it. Its origin is the number of its parents' pair of slots or, for a leaf, its number in the
 * tile.
 *
 * A level is an array for each of these, by address, as far as it has them:
 *
 *     the item's first 2 or 4 words   in `items`, which a later level overwrites
 *     its last 1, 2 or 4 words        likewise or, if their spare bits hold some of the origin,
 *                                     after the `struct level`
 *     4, 2 and 1 bytes of origin      after those
 *
 * So every access is a whole vector, and neighbouring threads fill whole sectors. */
#ifndef ADIT_EQUIHASH_MEMORY_H
#define ADIT_EQUIHASH_MEMORY_H

#include "gpu/kernels/equihash/geometry.h"

/* Two 16-bit numbers, the first in the low half. */
typedef u32 halves;

/* Where ENTRY_CELLS cells of a tile begin: the first one's position in the low bits, and above it
 * the distance from there to each of the others. */
typedef u32 index_entry;

#define POSITION_BITS 14
#define DISTANCE_BITS ((32 - POSITION_BITS) / (ENTRY_CELLS - 1))
#define DISTANCE_MAX ((1u << DISTANCE_BITS) - 1)
#define INDEX_ROWS (BUCKETS / ENTRY_CELLS)

/* What outlives a level's items, so that a candidate can be traced to its leaves. */
struct ALIGNED(256) level {
    index_entry index[INDEX_ROWS + 1]
                     [BUCKETS]; /* by bucket and tile; the last row ends each tile */
    u16 first_slots[BUCKETS][RUNS];
};

/* Two items of the last level that cancel. */
struct candidate {
    u32 bucket;
    halves slots;
};

struct ALIGNED(256) lane_state {
    struct candidate candidates[CANDIDATES];
    u32 ancestors[SURVIVORS][SOLUTION_INDICES]; /* of each leaf, the lowest address yet traced */
    u32 overflow[2][BUCKETS][GREATER(1, OVERFLOW_WORDS)]; /* of groups that join, and that hash */
    u32 candidate_count, survivor_count;
};

STATIC_ASSERT(SLOTS < 1 << POSITION_BITS, "a position fits an index entry");
STATIC_ASSERT(sizeof(struct level) % 256 == 0, "the arrays after a level are aligned");

/* One lane's part of the buffer that a level keeps. */
struct kept {
    GLOBAL struct level *tables;
    GLOBAL u8 *arrays; /* after the tables */
};

/* One lane's part of both of a level's buffers. */
struct arrays {
    GLOBAL u32 *items;
    struct kept kept;
};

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

/* A bucket is read from about the same place in every tile. The odd size spreads those places over
 * the sets of a cache and the channels of DRAM. */
DEVICE u32 tile_stride(u32 level)
{
    return CAPACITY(level) / SECTOR_ITEMS % 2 ? CAPACITY(level) : CAPACITY(level) + SECTOR_ITEMS;
}

DEVICE u32 addresses(u32 level)
{
    return BUCKETS * tile_stride(level);
}

DEVICE u32 last_words(u32 level)
{
    return ITEM_WORDS(level) & -ITEM_WORDS(level);
}

DEVICE u32 first_words(u32 level)
{
    return ITEM_WORDS(level) - last_words(level);
}

DEVICE u32 spare_bits(u32 level)
{
    return 32 * ITEM_WORDS(level) - ITEM_BITS(level);
}

DEVICE u32 origin_bits(u32 level)
{
    return level ? PAIR_BITS : LEAF_BITS;
}

/* How many low bits of the origin the item's last word holds. Two or three would save nothing. */
DEVICE u32 inner_bits(u32 level)
{
    u32 spare = spare_bits(level);
    return spare >= 4 && last_words(level) <= KEPT_WORDS_MAX ? min(spare, origin_bits(level)) : 0;
}

/* The rest of the origin. */
DEVICE u32 outer_bytes(u32 level)
{
    return DIVIDE_UP(origin_bits(level) - inner_bits(level), 8);
}

DEVICE u32 kept_words(u32 level)
{
    return inner_bits(level) ? last_words(level) : 0;
}

DEVICE u32 item_bytes(u32 level)
{
    return addresses(level) * 4 * (ITEM_WORDS(level) - kept_words(level));
}

DEVICE u32 level_bytes(u32 level)
{
    u32 arrays = addresses(level) * (4 * kept_words(level) + outer_bytes(level));
    return sizeof(struct level) + ROUND_UP(arrays, 256);
}

DEVICE struct kept kept_of_lane(GLOBAL u8 *levels, u32 lane, u32 level)
{
    GLOBAL u8 *own = levels + (u64)lane * level_bytes(level);
    struct kept kept = {(GLOBAL struct level *)own, own + sizeof(struct level)};
    return kept;
}

DEVICE struct arrays arrays_of_lane(GLOBAL u8 *items, GLOBAL u8 *levels, u32 lane, u32 level)
{
    GLOBAL u8 *own = items + (u64)lane * item_bytes(level);
    struct arrays arrays = {(GLOBAL u32 *)own, kept_of_lane(levels, lane, level)};
    return arrays;
}

DEVICE GLOBAL u32 *last_array(struct arrays arrays, u32 level)
{
    return kept_words(level) ? (GLOBAL u32 *)arrays.kept.arrays
                             : arrays.items + (size_t)addresses(level) * first_words(level);
}

DEVICE GLOBAL u8 *outer_array(struct kept kept, u32 level)
{
    return kept.arrays + sizeof(u32) * addresses(level) * kept_words(level);
}

/* These move an element of 1, 2 or 4 words, or nothing. OpenCL needs a copy for each address space.
 */
#define DEFINE_PUT(name, space)                                                                    \
    DEVICE void name(space u32 *array, size_t index, const u32 *words, u32 count)                  \
    {                                                                                              \
        if (count == 4)                                                                            \
            ((space u32x4 *)array)[index] = make_u32x4(words[0], words[1], words[2], words[3]);    \
        if (count == 2)                                                                            \
            ((space u32x2 *)array)[index] = make_u32x2(words[0], words[1]);                        \
        if (count == 1)                                                                            \
            array[index] = words[0];                                                               \
    }

#define DEFINE_GET(name, space, load4, load2, load1)                                               \
    DEVICE void name(u32 *words, space const u32 *array, u32 index, u32 count)                     \
    {                                                                                              \
        if (count == 4) {                                                                          \
            u32x4 part = load4((space const u32x4 *)array + index);                                \
            words[0] = part.x, words[1] = part.y, words[2] = part.z, words[3] = part.w;            \
        }                                                                                          \
        if (count == 2) {                                                                          \
            u32x2 part = load2((space const u32x2 *)array + index);                                \
            words[0] = part.x, words[1] = part.y;                                                  \
        }                                                                                          \
        if (count == 1)                                                                            \
            words[0] = load1(array + index);                                                       \
    }

DEFINE_PUT(put_global, GLOBAL)
DEFINE_PUT(put_shared, SHARED)
/* Fetching more than is asked for needs a cache that keeps it for the next buckets. */
#if HAS_LARGE_CACHE
DEFINE_GET(get_global, GLOBAL, load_widely4, load_widely2, load_widely)
#else
DEFINE_GET(get_global, GLOBAL, *, *, *)
#endif
DEFINE_GET(get_shared, SHARED, *, *, *)

DEVICE void load_first_words(u32 *words, struct arrays from, u32 address, u32 level)
{
    get_global(words, from.items, address, first_words(level));
}

/* Puts them in their place among an item's `words`, with zeros in the spare bits. */
DEVICE void load_last_words(u32 *words, struct arrays from, u32 address, u32 level)
{
    get_global(words + first_words(level), last_array(from, level), address, last_words(level));
    if (inner_bits(level))
        words[ITEM_WORDS(level) - 1] &= ~0u << spare_bits(level);
}

/* The item's spare bits must be zeros. */
DEVICE void store_item(struct arrays to, size_t address, u32 *words, u32 origin, u32 level)
{
    words[ITEM_WORDS(level) - 1] |= origin & ((1u << inner_bits(level)) - 1);
    put_global(to.items, address, words, first_words(level));
    put_global(last_array(to, level), address, words + first_words(level), last_words(level));

    GLOBAL u8 *array = outer_array(to.kept, level);
    u32 outer = origin >> inner_bits(level), bytes = outer_bytes(level), low = bytes & 2;
    if (bytes & 4)
        ((GLOBAL u32 *)array)[address] = outer;
    if (bytes & 2)
        ((GLOBAL u16 *)array)[address] = (u16)outer;
    if (bytes & 1)
        (array + (size_t)low * addresses(level))[address] = (u8)(outer >> 8 * low);
}

DEVICE u32 load_origin(struct kept kept, u32 address, u32 level)
{
    GLOBAL const u8 *array = outer_array(kept, level);
    u32 inner = 0, outer = 0, bytes = outer_bytes(level), low = bytes & 2;
    if (kept_words(level))
        inner = ((GLOBAL const u32 *)kept.arrays)[(address + 1) * kept_words(level) - 1];
    if (bytes & 4)
        outer = ((GLOBAL const u32 *)array)[address];
    if (bytes & 2)
        outer = ((GLOBAL const u16 *)array)[address];
    if (bytes & 1)
        outer |= (u32)array[low * addresses(level) + address] << 8 * low;
    return outer << inner_bits(level) | (inner & ((1u << inner_bits(level)) - 1));
}

/* Numbers the pairs of slots, whichever comes first, as the lower triangle of a square. */
DEVICE u32 pair_number(halves slots)
{
    u32 high = max(half_of(slots, 0), half_of(slots, 1));
    return high * (high + 1) / 2 + min(half_of(slots, 0), half_of(slots, 1));
}

DEVICE halves pair_slots(u32 number)
{
    u32 high = 0;
    for (u32 step = (SLOT_MASK + 1) / 2; step > 0; step /= 2)
        if (pair_number(high + step) <= number)
            high += step;
    return high << 16 | (number - pair_number(high));
}

/* Adds the distance to a cell other than the first. One that is too long, which is very rare, moves
 * some items to the wrong bucket; `report` refuses whatever comes of them. */
DEVICE index_entry with_distance(index_entry entry, u32 cell, u32 distance)
{
    return entry | min(distance, DISTANCE_MAX) << (POSITION_BITS + (cell - 1) * DISTANCE_BITS);
}

/* Where the cell of a bucket begins, from its tile's entry in row bucket / ENTRY_CELLS. */
DEVICE u32 cell_start(index_entry entry, u32 bucket)
{
    u32 cell = bucket % ENTRY_CELLS, shift = cell ? POSITION_BITS + (cell - 1) * DISTANCE_BITS : 0;
    return (entry & ((1 << POSITION_BITS) - 1)) + (entry >> shift & (cell ? DISTANCE_MAX : 0));
}

#endif
