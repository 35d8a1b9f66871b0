/* Writes a tile: a group's new items, sorted by their next bucket, and the end of each cell.
 *
 * The sort moves only each new item's parents. The words follow afterwards, straight to the thread
 * that stores them. */
#ifndef ADIT_EQUIHASH_TILE_H
#define ADIT_EQUIHASH_TILE_H

#include "gpu/kernels/equihash/memory.h"

#define NO_TICKET 0xffffffff

/* A thread's share of the work on a tile. Every index is a constant after unrolling, so that this
 * lives in registers. */
struct hand {
    u32 words[ROWS_MAX][WORDS_MAX]; /* of the old item in each row; later, of the new one */
    halves parents[ROWS_MAX];       /* of a new item: two slots, or a leaf's one */
    halves tickets[ROWS_MAX];       /* of a new item, for its next bucket */
};

/* The slot or position that a thread looks after in a row. */
DEVICE u32 place_in(u32 row)
{
    return row * THREADS + thread_index();
}

/* Whether place_in(row) < count, in the form that costs one instruction for each row. */
DEVICE bool is_within(u32 row, u32 count)
{
    return (int)(count - thread_index()) > (int)(row * THREADS);
}

/* The leaves of one hash stay with its thread, in consecutive rows. */
DEVICE u32 leaf_in(u32 row)
{
    return place_in(row / LEAVES_PER_HASH) * LEAVES_PER_HASH + row % LEAVES_PER_HASH;
}

/* The rows in which a stage has old items and tickets. */
DEVICE u32 rows_in(u32 stage)
{
    return stage ? ROWS(stage) : LEAF_ROWS;
}

DEVICE bool is_owner(u32 thread)
{
    return CELL_OWNERS == THREADS || thread < CELL_OWNERS;
}

/* Fills the window with counters. Each has its own offset in its high half, so that a ticket names
 * its counter as well as the taker's rank. */
DEVICE void reset_counters(SHARED struct board *board, u32 count)
{
    UNROLL
    for (u32 first = 0; first < count; first += 4 * THREADS) {
        u32 number = first + 4 * thread_index(), step = 4 << 16, own = number * step;
        if (number < count)
            *(SHARED u32x4 *)(window(board) + number) =
                make_u32x4(own, own + step, own + 2 * step, own + 3 * step);
    }
}

DEVICE halves take_ticket(SHARED struct board *board, u32 counter)
{
    return atomic_add(window(board) + counter, 4u);
}

/* Replaces each bucket's counter by what turns its tickets into offsets in the tile, and records
 * the ends of the cells. Returns the number of items. */
DEVICE u32 lay_out_cells(SHARED struct board *board, GLOBAL struct cells *tile_ends)
{
    SHARED halves *own = window(board) + thread_index() * CELLS;
    halves counters[CELLS], sum = 0, total;
    UNROLL
    for (u32 cell = 0; cell < CELLS; cell++) {
        counters[cell] = is_owner(thread_index()) ? own[cell] : 0;
        sum += counters[cell];
    }
    u32 offset = half_of(group_prefix(board->prefix, &total, sum, THREADS), 0);
    if (is_owner(thread_index())) {
        struct cells ends = {{0}};
        UNROLL
        for (u32 cell = 0; cell < CELLS; cell++) {
            offset += half_of(counters[cell], 0);
            own[cell] = offset - counters[cell];
            ends.twos[cell / 2] += offset / 4 << cell % 2 * 16;
        }
        tile_ends[thread_index()] = ends;
    }
    return half_of(total, 0) / 4;
}

/* Afterwards each row has the parents of the item at its position. Returns the number of items. */
DEVICE u32 sort_parents(SHARED struct board *board, struct hand *hand,
                        GLOBAL struct cells *tile_ends, u32 stage)
{
    group_barrier();
    u32 count = lay_out_cells(board, tile_ends);
    group_barrier();
    UNROLL
    for (u32 row = 0; row < rows_in(stage); row++)
        if (hand->tickets[row] != NO_TICKET)
            hand->tickets[row] += *window_at(board, half_of(hand->tickets[row], 1));
    group_barrier();
    UNROLL
    for (u32 row = 0; row < rows_in(stage); row++)
        if (hand->tickets[row] != NO_TICKET)
            *window_at(board, hand->tickets[row]) = stage ? hand->parents[row] : leaf_in(row);
    group_barrier();
    UNROLL
    for (u32 row = 0; row < ROWS(stage); row++)
        hand->parents[row] = is_within(row, count) ? window(board)[place_in(row)] : 0;
    return count;
}

/* Makes `count` words of a new item from its parents' in shared memory. */
DEVICE void combine(u32 *words, SHARED const u32 *array, halves parents, u32 count, u32 stage)
{
    u32 other[WORDS_MAX] = {0};
    get_shared(words, array, CAPACITY(stage), stage ? half_of(parents, 0) : parents, count);
    if (stage)
        get_shared(other, array, CAPACITY(stage), half_of(parents, 1), count);
    UNROLL
    for (u32 i = 0; i < count; i++)
        words[i] ^= other[i];
}

DEVICE void park(SHARED struct board *board, const u32 *words, u32 slot, u32 stage)
{
    put_shared(parked_words(board, stage), CAPACITY(stage), slot, words, PARKED(stage));
}

/* Passes a word that is not parked through the window, from the old items to the new. */
DEVICE void exchange(SHARED struct board *board, struct hand *hand, u32 word, u32 stage)
{
    group_barrier();
    UNROLL
    for (u32 row = 0; row < rows_in(stage); row++) {
        u32 slot = stage ? place_in(row) : leaf_in(row);
        if (rows_in(stage) <= ROWS(stage) || slot < CAPACITY(stage))
            window(board)[slot] = hand->words[row][word];
    }
    group_barrier();
    UNROLL
    for (u32 row = 0; row < ROWS(stage); row++)
        combine(&hand->words[row][word], window(board), hand->parents[row], 1, stage);
}

/* The hand has its tickets, and each old item's first words are parked. */
DEVICE void write_tile(SHARED struct board *board, GLOBAL struct record *record, GLOBAL u32 *items,
                       struct hand *hand, u32 tile, u32 stage)
{
    u32 count = sort_parents(board, hand, record->tile_ends[tile], stage);
    UNROLL
    for (u32 word = PARKED(stage); word < ITEM_WORDS(stage); word++)
        exchange(board, hand, word, stage);

    /* Nothing reads past the last cell. Writing on fills the last sector, which the cache would
     * otherwise have to fetch, and spares most rows a branch. */
    count = DIVIDE_UP(count, 8) * 8;
    size_t address = tile * SLOTS + thread_index();
    UNROLL
    for (u32 row = 0; row < ROWS(stage); row++, address += THREADS) {
        u32 *words = hand->words[row];
        combine(words, parked_words(board, stage), hand->parents[row], PARKED(stage), stage);
        if (STORED_WORDS(stage) > ITEM_WORDS(stage))
            words[ITEM_WORDS(stage)] = 0;
        if (row < MEAN_BUCKET / THREADS || is_within(row, count)) {
            put_global(items, LEVEL_SLOTS, address, words, STORED_WORDS(stage));
            record->levels[stage].parents[address] = hand->parents[row];
        }
    }
}

#endif
