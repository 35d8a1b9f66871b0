/* Stages 1 to K - 1: pairs the items of a bucket that share a key, and writes their sums as the
 * tile of the same number.
 *
 * A counting sort ranks the items of each key. One of rank r pairs with the r before it. The pairs
 * are listed and dealt out again, so that every thread has as many. */
#ifndef ADIT_EQUIHASH_JOIN_H
#define ADIT_EQUIHASH_JOIN_H

#include "gpu/kernels/equihash/gather.h"

/* A thread's items while they are sorted by key, one in each row. */
struct ranking {
    u32 tags[ROWS_MAX];       /* the bits after the key, then the slot */
    halves tickets[ROWS_MAX]; /* for the key */
    halves places[ROWS_MAX];  /* offsets: of the item in key order, and of its first pair */
    u32 count;
};

/* Counts the keys, and splits each item into its tag and its share of a sum. */
DEVICE void rank_items(SHARED struct board *board, struct ranking *ranking, struct hand *hand,
                       const struct gathered *gathered, u32 stage)
{
    reset_counters(board, KEYS);
    group_barrier();
    ranking->count = gathered->count;
    UNROLL
    for (u32 row = 0; row < ROWS(stage); row++) {
        const u32 *item = gathered->items[row];
        bool is_item = is_within(row, ranking->count);
        ranking->tickets[row] = is_item ? take_ticket(board, item[0] >> (32 - KEY_BITS)) : 0;
        ranking->tags[row] = (item[0] << KEY_BITS & ~SLOT_MASK) | place_in(row);
        UNROLL
        for (u32 i = 0; i < ITEM_WORDS(stage); i++)
            hand->words[row][i] = bits_at(item, DIGIT_BITS + 32 * i);
        if (is_item)
            park(board, hand->words[row], place_in(row), stage);
    }
    group_barrier();
}

/* For a counter or a ticket: the items of its key so far, and their pairs, both in bytes. */
DEVICE halves items_and_pairs(halves counter)
{
    u32 bytes = half_of(counter, 0);
    return bytes + (bytes * (bytes - 4) << 13);
}

/* Finds each item's places. Returns the number of pairs. If that overflows 16 bits, later pairs
 * overwrite earlier ones, and every entry of the list still names a true pair. */
DEVICE u32 place_items(SHARED struct board *board, struct ranking *ranking, u32 stage)
{
    SHARED halves *own = window(board) + thread_index() * KEYS_PER_THREAD;
    halves before[KEYS_PER_THREAD], sum = 0, totals;
    UNROLL
    for (u32 i = 0; i < KEYS_PER_THREAD; i++) {
        before[i] = sum;
        sum += items_and_pairs(own[i]);
    }
    halves start = group_prefix(board->prefix, &totals, sum, THREADS);
    UNROLL
    for (u32 i = 0; i < KEYS_PER_THREAD; i++)
        own[i] = start + before[i];
    group_barrier();
    UNROLL
    for (u32 row = 0; row < ROWS(stage); row++) {
        halves ticket = ranking->tickets[row];
        ranking->places[row] = *window_at(board, half_of(ticket, 1)) + items_and_pairs(ticket);
    }
    group_barrier();
    return min(half_of(totals, 1) / 4, (u32)CAPACITY(stage));
}

/* Gives each row a pair, as the places of its later item. */
DEVICE void deal_pairs(SHARED struct board *board, halves *pairs, const struct ranking *ranking,
                       u32 pair_count, u32 stage)
{
    UNROLL
    for (u32 row = 0; row < ROWS(stage); row++)
        repeat_word(board, half_of(ranking->places[row], 1), half_of(ranking->tickets[row], 0),
                    ranking->places[row], USUAL_RANK, stage);
    group_barrier();
    UNROLL
    for (u32 row = 0; row < ROWS(stage); row++)
        pairs[row] = is_within(row, pair_count) ? window(board)[place_in(row)] : 0;
    group_barrier();
}

/* Finds each pair's parents and the sum of their tags, which is 0 in a row with no pair. */
DEVICE void sum_tags(SHARED struct board *board, struct hand *hand, u32 *sums, const halves *pairs,
                     const struct ranking *ranking, u32 pair_count, u32 stage)
{
    UNROLL
    for (u32 row = 0; row < ROWS(stage); row++)
        if (is_within(row, ranking->count))
            *window_at(board, half_of(ranking->places[row], 0)) = ranking->tags[row];
    group_barrier();
    UNROLL
    for (u32 row = 0; row < ROWS(stage); row++) {
        u32 later = half_of(pairs[row], 0);
        u32 distance = 4 + 4 * place_in(row) - half_of(pairs[row], 1);
        u32 tag = *window_at(board, later);
        u32 other = is_within(row, pair_count) ? *window_at(board, later - distance) : tag;
        hand->parents[row] = pick_bytes(tag, other, 0x5410) & SLOT_MASK * 0x10001;
        sums[row] = tag ^ other;
    }
    group_barrier();
}

DEVICE void join_bucket(SHARED struct board *board, GLOBAL struct record *record, GLOBAL u32 *to,
                        GLOBAL const u32 *from, u32 bucket, u32 stage)
{
    struct gathered gathered;
    struct ranking ranking;
    struct hand hand;
    halves pairs[ROWS_MAX];
    u32 sums[ROWS_MAX];
    gather(board, &gathered, record, from, bucket, stage);
    rank_items(board, &ranking, &hand, &gathered, stage);
    read_ahead(record, from, bucket, stage);
    u32 pair_count = place_items(board, &ranking, stage);
    deal_pairs(board, pairs, &ranking, pair_count, stage);
    sum_tags(board, &hand, sums, pairs, &ranking, pair_count, stage);

    /* Tags that cancel nearly always mean the same leaves. Such sums would swamp later levels. */
    reset_counters(board, BUCKETS);
    group_barrier();
    UNROLL
    for (u32 row = 0; row < ROWS(stage); row++)
        hand.tickets[row] =
            sums[row] > SLOT_MASK ? take_ticket(board, sums[row] >> (32 - BUCKET_BITS)) : NO_TICKET;
    write_tile(board, record, to, &hand, bucket, stage);
}

#endif
