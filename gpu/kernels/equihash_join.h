/* Stages 1 to K: gathers a bucket from every tile, and pairs the items that share a key. */
#ifndef ADIT_EQUIHASH_JOIN_H
#define ADIT_EQUIHASH_JOIN_H

#include "gpu/kernels/equihash_leaves.h"

#define NO_SLOT SLOT_MASK

/* Where an owner's cells of a bucket begin and end in their tiles. */
DEVICE void find_cells(struct cells *starts, struct cells *ends, GLOBAL const struct level *level,
                       u32 bucket, u32 owner)
{
    struct cells zeros = {{0}};
    *starts = *ends = zeros;
    if (owner < CELL_OWNERS && bucket > 0)
        *starts = level->ends[bucket - 1][owner];
    if (owner < CELL_OWNERS)
        *ends = level->ends[bucket][owner];
}

/* Lists the address of each of the bucket's items in plane 0, and returns how many there are. */
DEVICE u32 list_addresses(SHARED struct board *board, GLOBAL struct level *level, u32 bucket)
{
    u32 owner = thread_index(), count = 0, total;
    struct cells starts, ends;
    find_cells(&starts, &ends, level, bucket, owner);
    UNROLL
    for (u32 i = 0; i < CELLS; i++)
        count += cell(&ends, i) - cell(&starts, i);

    u32 slot = min(group_prefix(board->prefix, &total, count, THREADS), (u32)SLOTS);
    if (owner < CELL_OWNERS)
        level->first_slots[bucket][owner] = (u16)slot;
    UNROLL
    for (u32 i = 0; i < CELLS; i++) {
        u32 address = (owner * CELLS + i) * SLOTS + cell(&starts, i);
        u32 end = min(slot + cell(&ends, i) - cell(&starts, i), (u32)SLOTS);
        NO_UNROLL
        for (; slot < end; slot++)
            plane(board, 0)[slot] = address++;
    }
    group_barrier();
    return min(total, (u32)SLOTS);
}

/* Loads the bucket's items, one for each row. Rows past `count` get item 0, which spares a branch. */
DEVICE void gather(SHARED struct board *board, u32 (*rows)[WORDS_MAX + 1], GLOBAL const u32 *items,
                   u32 count, u32 level)
{
    UNROLL
    for (u32 row = 0; row < ROWS; row++) {
        u32 address = place_in(row) < count ? plane(board, 0)[place_in(row)] : 0;
        get_global(rows[row], items, LEVEL_SLOTS, address, STORED_WORDS(level));
        rows[row][ITEM_WORDS(level)] = 0;
    }
}

DEVICE void fill_table(SHARED u32 *table, u32 size, u32 word)
{
    UNROLL
    for (u32 i = 0; i < size / 4; i += THREADS)
        if (i + thread_index() < size / 4)
            ((SHARED u32x4 *)table)[i + thread_index()] = make_u32x4(word, word, word, word);
}

/* Replaces each key's count by the items and the pairs of all earlier keys. Returns their totals. */
DEVICE halves lay_out_keys(SHARED struct board *board, SHARED u32 *keys)
{
    SHARED u32 *own = keys + thread_index() * KEYS_PER_THREAD;
    halves before[KEYS_PER_THREAD], sum = 0, totals;
    UNROLL
    for (u32 i = 0; i < KEYS_PER_THREAD; i++) {
        u32 count = min(own[i], (u32)SAME_KEY_MAX);
        before[i] = sum;
        sum += count + (count * (count - 1) << 15);
    }
    halves start = group_prefix(board->prefix, &totals, sum, THREADS);
    UNROLL
    for (u32 i = 0; i < KEYS_PER_THREAD; i++)
        own[i] = start + before[i];
    return totals;
}

/* An item of rank r pairs with the r before it. Lists these by their places in key order. */
DEVICE void list_pairs(SHARED halves *pairs, halves key_start, u32 rank)
{
    u32 next = half_of(key_start, 1) + rank * (rank - 1) / 2;
    u32 end = min(next + rank, (u32)SLOTS);
    halves pair = half_of(key_start, 0) * 0x10001 + (rank << 16);
    NO_UNROLL
    for (; next < end; next++)
        pairs[next] = pair++;
}

/* Finds the pairs, one for each row, and takes their tickets. `heads` are the items' first words.
 *
 * A counting sort puts a tag for each item in key order: the bits after the key, then the slot. */
DEVICE void pair_up(SHARED struct board *board, struct hand *hand, const u32 *heads,
                    const u32 *ranks, u32 stage)
{
    SHARED halves *pairs = plane(board, 0);
    SHARED u32 *keys = plane(board, WINDOWS(stage) - 1), *tags = keys;
    group_barrier();
    u32 pair_count = min(half_of(lay_out_keys(board, keys), 1), (u32)SLOTS);
    group_barrier();
    halves key_starts[ROWS];
    UNROLL
    for (u32 row = 0; row < ROWS; row++)
        key_starts[row] = keys[heads[row] >> (32 - KEY_BITS)];
    group_barrier();

    if (WINDOWS(stage) > 1) {
        UNROLL
        for (u32 row = 0; row < ROWS; row++)
            if (ranks[row] < SAME_KEY_MAX)
                tags[half_of(key_starts[row], 0) + ranks[row]] = (heads[row] << KEY_BITS & ~SLOT_MASK) | place_in(row);
    }
    UNROLL
    for (u32 row = 0; row < ROWS; row++)
        if (ranks[row] < SAME_KEY_MAX)
            list_pairs(pairs, key_starts[row], ranks[row]);
    group_barrier();
    UNROLL
    for (u32 row = 0; row < ROWS; row++)
        hand->parents[row] = place_in(row) < pair_count ? pairs[place_in(row)] : 0;
    if (WINDOWS(stage) == 1) {
        group_barrier();
        UNROLL
        for (u32 row = 0; row < ROWS; row++)
            if (ranks[row] < SAME_KEY_MAX)
                tags[half_of(key_starts[row], 0) + ranks[row]] = (heads[row] << KEY_BITS & ~SLOT_MASK) | place_in(row);
        group_barrier();
    }

    UNROLL
    for (u32 row = 0; row < ROWS; row++) {
        u32 first = tags[half_of(hand->parents[row], 0)];
        u32 second = tags[half_of(hand->parents[row], 1)];
        hand->parents[row] = (first & SLOT_MASK) | (second & SLOT_MASK) << 16;
        /* Equal tags nearly always mean the same leaves, whose sums would swamp later levels. */
        hand->tickets[row] = (first ^ second) > SLOT_MASK
                                 ? take_ticket(board, (first ^ second) >> (32 - BUCKET_BITS))
                                 : NO_TICKET;
    }
}

/* Stages 1 to K - 1. The bucket's pairs become the tile of the same number. */
DEVICE void join_bucket(SHARED struct board *board, GLOBAL struct record *record, GLOBAL u32 *to,
                        GLOBAL const u32 *from, u32 bucket, u32 stage)
{
    SHARED u32 *keys = plane(board, WINDOWS(stage) - 1);
    clear_cursors(board);
    if (WINDOWS(stage) > 1)
        fill_table(keys, KEYS, 0);
    u32 count = list_addresses(board, &record->levels[stage - 1], bucket);
    u32 items[ROWS][WORDS_MAX + 1];
    gather(board, items, from, count, stage - 1);
    if (WINDOWS(stage) == 1) {
        group_barrier();
        fill_table(keys, KEYS, 0);
        group_barrier();
    }

    struct hand hand;
    u32 heads[ROWS], ranks[ROWS];
    UNROLL
    for (u32 row = 0; row < ROWS; row++) {
        heads[row] = items[row][0];
        UNROLL
        for (u32 i = 0; i < WORDS_MAX; i++)
            if (i < ITEM_WORDS(stage))
                hand.words[row][i] = bits_at(items[row], DIGIT_BITS + 32 * i);
        ranks[row] = SAME_KEY_MAX;
        if (place_in(row) < count) {
            ranks[row] = atomic_add(&keys[heads[row] >> (32 - KEY_BITS)], 1u);
            park(board, hand.words[row], place_in(row), stage);
        }
    }
    pair_up(board, &hand, heads, ranks, stage);
    write_tile(board, record, to, &hand, bucket, stage);
}

DEVICE void add_candidate(GLOBAL struct record *record, u32 bucket, halves slots)
{
    u32 number = atomic_add(&record->candidate_count, 1u);
    if (number < CANDIDATES) {
        record->candidates[number].bucket = bucket;
        record->candidates[number].slots = slots;
    }
}

/* Stage K looks for equal items, which are rare, in a chained hash table. A link holds the bits of
 * its item that follow the table's index, and the slot of the next item in the chain. */
DEVICE void match_bucket(SHARED struct board *board, GLOBAL struct record *record,
                         GLOBAL const u32 *from, u32 bucket)
{
    const u32 index_bits = KEY_BITS + 1;
    SHARED u32 *table = plane(board, 0), *chains = table;
    u32 count = list_addresses(board, &record->levels[EQ_K - 1], bucket);
    u32 items[ROWS][WORDS_MAX + 1], links[ROWS];
    gather(board, items, from, count, EQ_K - 1);
    group_barrier();
    fill_table(table, 1 << index_bits, NO_SLOT);
    group_barrier();
    UNROLL
    for (u32 row = 0; row < ROWS; row++) {
        u32 item = items[row][0], next = NO_SLOT;
        if (place_in(row) < count)
            next = atomic_xchg(&table[item >> (32 - index_bits)], place_in(row));
        links[row] = (item << index_bits & ~SLOT_MASK) | next;
    }
    group_barrier();
    UNROLL
    for (u32 row = 0; row < ROWS; row++)
        if (place_in(row) < count)
            chains[place_in(row)] = links[row];
    group_barrier();
    UNROLL
    for (u32 row = 0; row < ROWS; row++) {
        for (u32 slot = links[row] & SLOT_MASK; slot != NO_SLOT;) {
            u32 link = chains[slot];
            if ((link ^ links[row]) <= SLOT_MASK)
                add_candidate(record, bucket, slot | place_in(row) << 16);
            slot = link & SLOT_MASK;
        }
    }
}

#endif
