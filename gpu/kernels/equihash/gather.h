/* Reads a bucket: its cell in every tile of the level before. */
#ifndef ADIT_EQUIHASH_GATHER_H
#define ADIT_EQUIHASH_GATHER_H

#include "gpu/kernels/equihash/tile.h"

struct cell {
    u32 address, size;
};

/* A thread's share of a bucket. Each item is followed by a word of zeros. */
struct gathered {
    u32 items[ROWS_MAX][WORDS_MAX + 1];
    u32 count; /* in the whole bucket */
};

/* Finds a bucket's cells in `count` tiles, a power of two that divides `first_tile`. */
DEVICE void find_cells(struct cell *cells, GLOBAL const struct level *tables, u32 bucket,
                       u32 first_tile, u32 count, u32 level)
{
    GLOBAL const index_entry *own_row = tables->index[bucket / ENTRY_CELLS];
    GLOBAL const index_entry *next_row = tables->index[(bucket + 1) / ENTRY_CELLS];
    index_entry own[RUN_TILES], next[RUN_TILES];
    u32 width = min(count, 4u);
    UNROLL
    for (u32 i = 0; i < count; i += width) {
        get_global(own + i, own_row, (first_tile + i) / width, width);
        get_global(next + i, next_row, (first_tile + i) / width, width);
    }
    UNROLL
    for (u32 i = 0; i < count; i++) {
        u32 start = cell_start(own[i], bucket);
        cells[i].address = (first_tile + i) * tile_stride(level) + start;
        cells[i].size = cell_start(next[i], bucket + 1) - start;
    }
}

/* Lists in the scratch, for each slot, its item's address less the slot. Returns how many items the
 * bucket has room for. */
DEVICE u32 list_items(struct group group, GLOBAL struct level *tables, u32 bucket)
{
    u32 first_tile = thread_index() * LISTED_CELLS, count = 0, total;
    bool has_cells = THREADS <= BUCKETS || first_tile < BUCKETS;
    struct cell cells[LISTED_CELLS] = {{0}};
    if (has_cells)
        find_cells(cells, tables, bucket, first_tile, LISTED_CELLS, group.stage - 1);
    UNROLL
    for (u32 i = 0; i < LISTED_CELLS; i++)
        count += cells[i].size;
    u32 slot = group_prefix(group.shared->prefix, &total, count, THREADS);
    if (has_cells && first_tile % RUN_TILES == 0)
        tables->first_slots[bucket][first_tile / RUN_TILES] = (u16)min(slot, (u32)SLOTS);
    UNROLL
    for (u32 i = 0; i < LISTED_CELLS; i++) {
        scratch_fill(group, 4 * slot, 4 * cells[i].size, cells[i].address - slot, USUAL_CELL);
        slot += cells[i].size;
    }
    return min(total, (u32)(OLD_ROWS(group.stage) * THREADS - 1));
}

/* The address that list_items() gave to a slot. */
DEVICE u32 address_of(GLOBAL const struct level *tables, u32 bucket, u32 slot, u32 level)
{
    u32 run = 0;
    for (u32 step = RUNS / 2; step > 0; step /= 2)
        if (tables->first_slots[bucket][run + step] <= slot)
            run += step;

    struct cell cells[RUN_TILES];
    find_cells(cells, tables, bucket, run * RUN_TILES, RUN_TILES, level);
    u32 first = tables->first_slots[bucket][run], address = 0;
    UNROLL
    for (u32 i = 0; i < RUN_TILES; i++) {
        if (first <= slot)
            address = cells[i].address + slot - first;
        first += cells[i].size;
    }
    return address;
}

/* Empty slots get item 0: without branches, all of a thread's loads are in flight at once. */
DEVICE u32 listed_address(struct group group, u32 row, u32 count)
{
    return is_within(row, count) ? scratch_get(group, 4 * place_in(row)) + place_in(row) : 0;
}

/* A join holds three words beside each item's share of a sum. Where the registers are too few for
 * that, it gathers the last words of the items only after it has sorted the pairs. */
DEVICE bool gathers_twice(struct group group)
{
    u32 stage = group.stage, held = ITEM_WORDS(stage) + 3 - group.stashed;
    return first_words(stage - 1) == 4 && group.stashed < 4 &&
           held * OLD_ROWS(stage) * THREADS * GROUPS(stage) > REGISTERS_FOR_ITEMS;
}

/* Leaves the scratch free, and the last slot empty. */
DEVICE void gather(struct group group, struct gathered *gathered, struct arrays from, u32 bucket)
{
    gathered->count = list_items(group, from.kept.tables, bucket);
    group_barrier();
    UNROLL
    for (u32 row = 0; row < OLD_ROWS(group.stage); row++) {
        u32 address = listed_address(group, row, gathered->count);
        load_first_words(gathered->items[row], from, address, group.stage - 1);
        if (!gathers_twice(group))
            load_last_words(gathered->items[row], from, address, group.stage - 1);
    }
    group_barrier();
}

/* Prefetches what an array holds of a bucket. The buckets of a cache line share its tiles. */
DEVICE void prefetch_bucket(GLOBAL const u32 *array, u32 words, u32 bucket, u32 level)
{
    u32 per_line = DIVIDE_UP(CACHE_LINE / 4, MEAN_CELL * words);
    u32 position = bucket / per_line * per_line * MEAN_CELL;
    for (u32 i = thread_index(); i < BUCKETS / per_line; i += THREADS) {
        u32 tile = i * per_line + bucket % per_line;
        prefetch_line(array + (tile * tile_stride(level) + position) * words);
    }
}

/* Groups tend to gather all at once and then leave DRAM idle. This keeps it busy meanwhile, with
 * the index and the items of buckets that are due soon. */
DEVICE void read_ahead(struct arrays from, u32 bucket, u32 distance, u32 level)
{
    const u32 index_bytes = sizeof(index_entry) * BUCKETS / ENTRY_CELLS; /* for each bucket */
    u32 index_bucket = bucket + 4 * distance, offset = thread_index() * CACHE_LINE;
    if (!distance || index_bucket >= BUCKETS)
        return;
    if (offset < index_bytes)
        prefetch_line((GLOBAL const u8 *)from.kept.tables->index + index_bucket * index_bytes +
                      offset);
    if (first_words(level))
        prefetch_bucket(from.items, first_words(level), bucket + distance, level);
    prefetch_bucket(last_array(from, level), last_words(level), bucket + distance, level);
}

#endif
