/* Writes a tile: a group's new items, sorted by their next bucket, and the end of each cell.
 *
 * The sort moves only each new item's parents. The words follow afterwards, straight to the thread
 * that stores them. */
#ifndef ADIT_EQUIHASH_TILE_H
#define ADIT_EQUIHASH_TILE_H

#include "gpu/kernels/equihash_memory.h"

#define NO_TICKET 0xffffffff

/* A thread's share of the work on a tile. Every index is a constant after unrolling, so that this
 * lives in registers. */
struct hand {
    u32 words[ROWS_MAX][WORDS_MAX]; /* of the old item in each row; later, of the new one */
    halves parents[ROWS_MAX];       /* of a new item: two slots, or a leaf's one */
    halves tickets[ROWS_MAX];       /* of a new item: its next bucket, and its rank there */
};

/* The slot or position that a thread looks after in a row. */
DEVICE u32 place_in(u32 row)
{
    return row * THREADS + thread_index();
}

/* The leaves of one hash stay with its thread, in consecutive rows. */
DEVICE u32 leaf_in(u32 row)
{
    return place_in(row / LEAVES_PER_HASH) * LEAVES_PER_HASH + row % LEAVES_PER_HASH;
}

DEVICE void clear_cursors(SHARED struct board *board)
{
    struct cells zeros = {{0}};
    if (thread_index() < CELL_OWNERS)
        board->cursors[thread_index()] = zeros;
}

DEVICE halves take_ticket(SHARED struct board *board, u32 bucket)
{
    u32 shift = bucket % 2 * 16;
    halves counts = atomic_add((SHARED halves *)board->cursors + bucket / 2, 1u << shift);
    return counts >> shift << 16 | bucket;
}

/* Turns the cursors from counts into first positions. Returns the number of items. */
DEVICE u32 lay_out_cells(SHARED struct board *board, GLOBAL struct cells *tile_ends)
{
    bool is_owner = thread_index() < CELL_OWNERS;
    struct cells counts = {{0}}, starts, ends;
    if (is_owner)
        counts = board->cursors[thread_index()];
    halves sums = 0;
    UNROLL
    for (u32 i = 0; i < CELLS / 2; i++)
        sums += counts.twos[i];

    u32 total;
    u32 position = group_prefix(board->prefix, &total, half_of(sums, 0) + half_of(sums, 1), THREADS);
    UNROLL
    for (u32 i = 0; i < CELLS / 2; i++) {
        starts.twos[i] = position * 0x10001 + (counts.twos[i] << 16);
        ends.twos[i] = starts.twos[i] + counts.twos[i];
        position = half_of(ends.twos[i], 1);
    }
    if (is_owner) {
        board->cursors[thread_index()] = starts;
        tile_ends[thread_index()] = ends;
    }
    return total;
}

/* Afterwards each row has the parents of the item at its position. Returns the number of items. */
DEVICE u32 sort_parents(SHARED struct board *board, struct hand *hand,
                        GLOBAL struct cells *tile_ends, u32 stage)
{
    SHARED halves *sorted = plane(board, 0);
    group_barrier();
    u32 count = lay_out_cells(board, tile_ends);
    group_barrier();
    UNROLL
    for (u32 row = 0; row < ROWS_MAX; row++) {
        halves ticket = hand->tickets[row];
        if (row < (stage ? ROWS : LEAF_ROWS) && ticket != NO_TICKET) {
            u32 start = ((SHARED u16 *)board->cursors)[half_of(ticket, 0)];
            sorted[start + half_of(ticket, 1)] = stage ? hand->parents[row] : leaf_in(row);
        }
    }
    group_barrier();
    UNROLL
    for (u32 row = 0; row < ROWS; row++)
        hand->parents[row] = place_in(row) < count ? sorted[place_in(row)] : 0;
    return count;
}

/* Makes `count` words of a new item from its parents' in shared memory. */
DEVICE void combine(u32 *words, SHARED const u32 *array, halves parents, u32 count, u32 stage)
{
    u32 other[WORDS_MAX] = {0};
    get_shared(words, array, SLOTS, half_of(parents, 0), count);
    if (stage)
        get_shared(other, array, SLOTS, half_of(parents, 1), count);
    UNROLL
    for (u32 i = 0; i < WORDS_MAX; i++)
        if (i < count)
            words[i] ^= other[i];
}

DEVICE void park(SHARED struct board *board, const u32 *words, u32 slot, u32 stage)
{
    put_shared(plane(board, WINDOWS(stage)), SLOTS, slot, words, PARKED(stage));
}

/* Passes `count` words of every old item, from word `first`, through the windows. */
DEVICE void exchange(SHARED struct board *board, struct hand *hand, u32 first, u32 count,
                     u32 new_items, u32 stage)
{
    group_barrier();
    UNROLL
    for (u32 row = 0; row < ROWS_MAX; row++) {
        u32 slot = stage ? place_in(row) : leaf_in(row);
        if (row < (stage ? ROWS : LEAF_ROWS) && slot < SLOTS)
            put_shared(plane(board, 0), SLOTS, slot, hand->words[row] + first, count);
    }
    group_barrier();
    UNROLL
    for (u32 row = 0; row < ROWS; row++)
        combine(hand->words[row] + first, plane(board, 0), hand->parents[row], count, stage);
}

/* Every ticket has been taken, and each old item's first words are parked. */
DEVICE void write_tile(SHARED struct board *board, GLOBAL struct record *record, GLOBAL u32 *items,
                       struct hand *hand, u32 tile, u32 stage)
{
    u32 count = sort_parents(board, hand, record->tile_ends[tile], stage);
    UNROLL
    for (u32 first = 0; first < WORDS_MAX; first++)
        if (first >= PARKED(stage) && first < ITEM_WORDS(stage) &&
            (first - PARKED(stage)) % WINDOWS(stage) == 0)
            exchange(board, hand, first, LESSER(WINDOWS(stage), ITEM_WORDS(stage) - first), count,
                     stage);

    UNROLL
    for (u32 row = 0; row < ROWS; row++) {
        u32 *words = hand->words[row], address = tile * SLOTS + place_in(row);
        combine(words, plane(board, WINDOWS(stage)), hand->parents[row], PARKED(stage), stage);
        if (STORED_WORDS(stage) > ITEM_WORDS(stage))
            words[ITEM_WORDS(stage)] = 0;
        /* Rounding up fills the last sector, which the cache would otherwise fetch first. */
        if (place_in(row) < DIVIDE_UP(count, 8) * 8) {
            put_global(items, LEVEL_SLOTS, address, words, STORED_WORDS(stage));
            record->levels[stage].parents[address] = hand->parents[row];
        }
    }
}

/* Copies one square of the table of ends from tile order to bucket order. */
DEVICE void transpose_ends(SHARED halves (*square)[TRANSPOSE_SIDE / 2 + 1], GLOBAL halves *to,
                           GLOBAL const halves *from, u32 number)
{
    const u32 width = TRANSPOSE_SIDE / 2, across = BUCKETS / TRANSPOSE_SIDE;
    u32 tile = number / across * TRANSPOSE_SIDE, bucket = number % across * TRANSPOSE_SIDE;
    u32 column = thread_index() % width;
    UNROLL
    for (u32 i = 0; i < TRANSPOSE_SIDE * width; i += TRANSPOSE_THREADS) {
        u32 line = (i + thread_index()) / width;
        square[line][column] = from[((tile + line) * BUCKETS + bucket) / 2 + column];
    }
    group_barrier();
    UNROLL
    for (u32 i = 0; i < TRANSPOSE_SIDE * width; i += TRANSPOSE_THREADS) {
        u32 line = (i + thread_index()) / width;
        to[((bucket + line) * BUCKETS + tile) / 2 + column] =
            half_of(square[2 * column][line / 2], line % 2) |
            half_of(square[2 * column + 1][line / 2], line % 2) << 16;
    }
}

#endif
