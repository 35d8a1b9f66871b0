/* Writes a tile: a group's new items, sorted by their next bucket, and where each cell begins.
 *
 * The sort moves only each new item's parents. The words follow afterwards, straight to the thread
 * that stores them. */
#ifndef ADIT_EQUIHASH_TILE_H
#define ADIT_EQUIHASH_TILE_H

#include "gpu/kernels/equihash/shared.h"

#define NO_RANK 0xffffffff

/* A thread's share of the work on a tile. Every index is a constant after unrolling. */
struct registers {
    u32 words[ROWS_MAX][WORDS_MAX]; /* of the old item in each row; later, of the new one */
    halves parents[ROWS_MAX]; /* of a new item: the offsets of two slots, or of a leaf's one */
    halves ranks[ROWS_MAX];   /* of a new item, in its next bucket */
};

/* The leaves of one hash stay with its thread, in consecutive rows. */
DEVICE u32 leaf_in(u32 row)
{
    return place_in(row / LEAVES_PER_HASH) * LEAVES_PER_HASH + row % LEAVES_PER_HASH;
}

/* Until they are sorted, the new items are pairs, or else the leaves themselves. */
DEVICE u32 unsorted_rows(u32 stage)
{
    return stage ? NEW_ROWS(stage) : LEAF_ROWS;
}

/* Replaces each bucket's counter by what turns its ranks into offsets in the tile, and writes the
 * tile's column of the index. Returns the number of items. */
DEVICE u32 lay_out_cells(struct group group, GLOBAL struct level *tables, u32 tile)
{
    u32 first = thread_index() * WRITTEN_CELLS;
    bool has_cells = WRITTEN_CELLS * THREADS == BUCKETS || first < BUCKETS;
    SHARED halves *own = counters(group) + first;
    halves counts[WRITTEN_CELLS], sum = 0, total;
    UNROLL
    for (u32 cell = 0; cell < WRITTEN_CELLS; cell++) {
        counts[cell] = has_cells ? own[cell] : 0;
        sum += counts[cell];
    }
    u32 offset = half_of(group_prefix(group.shared->prefix, &total, sum, THREADS), 0);
    UNROLL
    for (u32 cell = 0; has_cells && cell < WRITTEN_CELLS; cell += ENTRY_CELLS) {
        u32 start = offset;
        index_entry entry = start / 4;
        UNROLL
        for (u32 i = 0; i < ENTRY_CELLS; i++) {
            entry = i ? with_distance(entry, i, (offset - start) / 4) : entry;
            offset += half_of(counts[cell + i], 0);
            own[cell + i] = offset - counts[cell + i];
        }
        tables->index[(first + cell) / ENTRY_CELLS][tile] = entry;
    }
    if (thread_index() == 0)
        tables->index[INDEX_ROWS][tile] = half_of(total, 0) / 4;
    return half_of(total, 0) / 4;
}

/* Afterwards each row has the parents of the item at its position. Returns the number of items. */
DEVICE u32 sort_parents(struct group group, struct registers *own, GLOBAL struct level *tables,
                        u32 tile)
{
    group_barrier();
    u32 count = lay_out_cells(group, tables, tile);
    group_barrier();
    UNROLL
    for (u32 row = 0; row < unsorted_rows(group.stage); row++)
        if (own->ranks[row] != NO_RANK)
            own->ranks[row] += *shared_word(group, half_of(own->ranks[row], 1));
    group_barrier();
    UNROLL
    for (u32 row = 0; row < unsorted_rows(group.stage); row++)
        if (own->ranks[row] != NO_RANK)
            scratch_put(group, own->ranks[row], group.stage ? own->parents[row] : 4 * leaf_in(row));
    group_barrier();
    UNROLL
    for (u32 row = 0; row < NEW_ROWS(group.stage); row++)
        own->parents[row] = is_within(row, count) ? scratch_get(group, 4 * place_in(row)) : 0;
    return count;
}

/* The sum of the words that a new item's parents have put in the scratch. */
DEVICE u32 sum_of_parents(struct group group, struct registers *own, u32 row)
{
    halves parents = own->parents[row];
    if (group.stage == 0)
        return scratch_get(group, parents);
    /* If they stayed as they are, compilers would keep each half in a register of its own. */
    own->parents[row] = settled(rotate_right(parents, 16));
    return scratch_get(group, half_of(parents, 0)) ^ scratch_get(group, half_of(parents, 1));
}

/* Passes a word that is not stashed through the scratch, from the old items to the new. */
DEVICE void exchange(struct group group, struct registers *own, u32 word)
{
    group_barrier();
    UNROLL
    for (u32 row = 0; row < OLD_ROWS(group.stage); row++) {
        u32 slot = group.stage ? place_in(row) : leaf_in(row);
        if (group.stage || LEAF_ROWS * THREADS == LEAF_SLOTS || slot < LEAF_SLOTS)
            scratch_put(group, 4 * slot, own->words[row][word]);
    }
    group_barrier();
    UNROLL
    for (u32 row = 0; row < NEW_ROWS(group.stage); row++)
        own->words[row][word] = settled(sum_of_parents(group, own, row));
}

/* Makes a new item's first words from its parents' in the stash. */
DEVICE void combine_stashed(struct group group, u32 *words, halves parents)
{
    u32 other[WORDS_MAX] = {0};
    unstash(group, words, group.stage ? half_of(parents, 0) : parents);
    if (group.stage)
        unstash(group, other, half_of(parents, 1));
    UNROLL
    for (u32 i = 0; i < group.stashed; i++)
        words[i] ^= other[i];
}

/* The parents are sorted, and each old item has its first words stashed and the others in its row.
 */
DEVICE void store_tile(struct group group, struct arrays to, struct registers *own, u32 tile,
                       u32 count)
{
    u32 stage = group.stage;
    UNROLL
    for (u32 word = group.stashed; word < ITEM_WORDS(stage); word++)
        exchange(group, own, word);

    /* Nothing reads past the last cell. Writing on fills the last sector, which the cache would
     * otherwise have to fetch. The first rows are nearly always full, and need no branch. */
    count = ROUND_UP(count, SECTOR_ITEMS);
    size_t address = tile * tile_stride(stage) + thread_index();
    UNROLL
    for (u32 row = 0; row < NEW_ROWS(stage); row++, address += THREADS) {
        halves parents = own->parents[row];
        combine_stashed(group, own->words[row], parents);
        if (row + 1 < MEAN_BUCKET / THREADS || is_within(row, count))
            store_item(to, address, own->words[row], stage ? pair_number(parents / 4) : parents / 4,
                       stage);
    }
}

#endif
