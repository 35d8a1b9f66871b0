/* Reads a bucket: its cell in every tile of the level before. */
#ifndef ADIT_EQUIHASH_GATHER_H
#define ADIT_EQUIHASH_GATHER_H

#include "gpu/kernels/equihash/tile.h"

/* Where an owner's cells of a bucket begin and end in their tiles. */
struct spans {
    struct cells starts, ends;
};

/* A thread's share of a bucket. Each item is followed by a word of zeros. */
struct gathered {
    u32 items[ROWS_MAX][WORDS_MAX + 1];
    u32 count; /* in the whole bucket */
};

DEVICE struct spans find_spans(GLOBAL const struct level *level, u32 bucket, u32 owner)
{
    struct spans spans = {{{0}}, {{0}}};
    if (is_owner(owner) && bucket > 0)
        spans.starts = level->ends[bucket - 1][owner];
    if (is_owner(owner))
        spans.ends = level->ends[bucket][owner];
    return spans;
}

DEVICE u32 span_address(const struct spans *spans, u32 owner, u32 cell)
{
    return (owner * CELLS + cell) * SLOTS + half_of(spans->starts.twos[cell / 2], cell % 2);
}

DEVICE u32 span_size(const struct spans *spans, u32 cell)
{
    return half_of(spans->ends.twos[cell / 2] - spans->starts.twos[cell / 2], cell % 2);
}

/* Fills `bytes` bytes of the window, as far as it reaches, with copies of a word. The first `usual`
 * copies cost no branch. */
DEVICE void repeat_word(SHARED struct board *board, u32 offset, u32 bytes, u32 word, int usual,
                        u32 stage)
{
    SHARED u32 *to = window_at(board, offset);
    int size = min((int)bytes, (int)(4 * CAPACITY(stage) - offset));
    UNROLL
    for (int i = 0; i < usual; i++)
        if (4 * i < size)
            to[i] = word;
    NO_UNROLL
    for (int i = usual; 4 * i < size; i++)
        to[i] = word;
}

/* Lists in the window, for each slot, its item's address less the slot. Returns how many items the
 * bucket has room for. */
DEVICE u32 list_items(SHARED struct board *board, GLOBAL struct level *level, u32 bucket, u32 stage)
{
    u32 owner = thread_index(), count = 0, total;
    struct spans spans = find_spans(level, bucket, owner);
    UNROLL
    for (u32 cell = 0; cell < CELLS; cell++)
        count += span_size(&spans, cell);
    u32 slot = group_prefix(board->prefix, &total, count, THREADS);
    if (is_owner(owner)) {
        level->first_slots[bucket][owner] = (u16)min(slot, (u32)SLOTS);
        UNROLL
        for (u32 cell = 0; cell < CELLS; cell++) {
            repeat_word(board, 4 * slot, 4 * span_size(&spans, cell),
                        span_address(&spans, owner, cell) - slot, USUAL_CELL, stage);
            slot += span_size(&spans, cell);
        }
    }
    return min(total, (u32)CAPACITY(stage) - 1);
}

/* The address that list_items() gave to a slot. */
DEVICE u32 address_of(GLOBAL const struct level *level, u32 bucket, u32 slot)
{
    u32 owner = 0;
    for (u32 step = CELL_OWNERS / 2; step > 0; step /= 2)
        if (level->first_slots[bucket][owner + step] <= slot)
            owner += step;

    struct spans spans = find_spans(level, bucket, owner);
    u32 first = level->first_slots[bucket][owner], address = 0;
    UNROLL
    for (u32 cell = 0; cell < CELLS; cell++) {
        if (first <= slot)
            address = span_address(&spans, owner, cell) + slot - first;
        first += span_size(&spans, cell);
    }
    return address;
}

/* Leaves the window free, and the last slot empty. */
DEVICE void gather(SHARED struct board *board, struct gathered *gathered,
                   GLOBAL struct record *record, GLOBAL const u32 *from, u32 bucket, u32 stage)
{
    gathered->count = list_items(board, &record->levels[stage - 1], bucket, stage);
    group_barrier();
    /* Empty slots get item 0: without branches, all of a thread's loads are in flight at once. */
    UNROLL
    for (u32 row = 0; row < ROWS(stage); row++) {
        u32 slot = place_in(row);
        u32 address = is_within(row, gathered->count) ? window(board)[slot] + slot : 0;
        get_global(gathered->items[row], from, LEVEL_SLOTS, address, STORED_WORDS(stage - 1));
        gathered->items[row][ITEM_WORDS(stage - 1)] = 0;
    }
    group_barrier();
}

/* Groups tend to gather all at once and then leave DRAM idle. This keeps it busy meanwhile, with
 * the ends and items of buckets that are due soon. The buckets of a cache line share its tiles. */
DEVICE void read_ahead(GLOBAL const struct record *record, GLOBAL const u32 *from, u32 bucket,
                       u32 stage)
{
    const u32 words = LESSER(4, STORED_WORDS(stage - 1));
    const u32 per_line = DIVIDE_UP(CACHE_LINE / 4, MEAN_CELL * words);
    u32 ends_bucket = bucket + 3 * READ_AHEAD, first = bucket / per_line * per_line + READ_AHEAD;
    if (!READ_AHEAD || ends_bucket >= BUCKETS)
        return;
    if (thread_index() < DIVIDE_UP(2 * BUCKETS, CACHE_LINE))
        prefetch_line((GLOBAL const u8 *)record->levels[stage - 1].ends[ends_bucket] +
                      thread_index() * CACHE_LINE);
    for (u32 i = thread_index(); i < BUCKETS / per_line; i += THREADS) {
        u32 tile = i * per_line + bucket % per_line;
        prefetch_line(from + (tile * SLOTS + first * MEAN_CELL) * words);
    }
}

#endif
