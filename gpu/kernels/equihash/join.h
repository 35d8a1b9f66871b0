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
    halves ranks[ROWS_MAX];  /* among the items of the key */
    halves places[ROWS_MAX]; /* offsets: of the item in key order, and of its first pair */
    u32 pair_count;          /* in the whole bucket */
};

/* Takes words `first` to `end` - 1 of an item's share of a sum into its row. */
DEVICE void take_words(struct registers *own, const struct gathered *gathered, u32 row, u32 first,
                       u32 end)
{
    UNROLL
    for (u32 i = first; i < end; i++)
        own->words[row][i] = settled(bits_at(gathered->items[row], DIGIT_BITS + 32 * i));
}

/* The words of a sum that the first gather has any bits of. */
DEVICE u32 early_words(struct group group)
{
    return gathers_twice(group) ? 4 : ITEM_WORDS(group.stage);
}

/* The first word of an item is needed until the tags are listed. If its share of a sum has as many
 * words, taking that any sooner would need one more register. */
DEVICE bool takes_words_late(struct group group)
{
    return group.stashed == 0 &&
           (gathers_twice(group) || ITEM_WORDS(group.stage) == ITEM_WORDS(group.stage - 1));
}

DEVICE void rank_items(struct group group, struct ranking *ranking, struct registers *own,
                       const struct gathered *gathered)
{
    reset_counters(group, KEYS);
    group_barrier();
    UNROLL
    for (u32 row = 0; row < OLD_ROWS(group.stage); row++) {
        bool is_item = is_within(row, gathered->count);
        u32 key = gathered->items[row][0] >> (32 - KEY_BITS);
        ranking->ranks[row] = is_item ? take_rank(group, key) : 0;
        if (!takes_words_late(group))
            take_words(own, gathered, row, 0, early_words(group));
        if (is_item)
            stash(group, place_in(row), own->words[row]);
    }
    group_barrier();
}

/* For a counter or a rank: the items of its key so far, and their pairs, both in bytes. */
DEVICE halves items_and_pairs(halves counter)
{
    u32 bytes = half_of(counter, 0);
    return bytes + (bytes * (bytes - 4) << 13);
}

/* Finds each item's places, and counts the pairs. If that overflows 16 bits, later pairs overwrite
 * earlier ones, and every entry of the list still names a true pair. */
DEVICE void place_items(struct group group, struct ranking *ranking)
{
    SHARED halves *own = counters(group) + thread_index() * KEYS_PER_THREAD;
    halves before[KEYS_PER_THREAD], sum = 0, totals;
    UNROLL
    for (u32 i = 0; i < KEYS_PER_THREAD; i++) {
        before[i] = sum;
        sum += items_and_pairs(own[i]);
    }
    halves start = group_prefix(group.shared->prefix, &totals, sum, THREADS);
    UNROLL
    for (u32 i = 0; i < KEYS_PER_THREAD; i++)
        own[i] = start + before[i];
    group_barrier();
    UNROLL
    for (u32 row = 0; row < OLD_ROWS(group.stage); row++) {
        halves rank = ranking->ranks[row];
        ranking->places[row] =
            settled(*shared_word(group, half_of(rank, 1)) + items_and_pairs(rank));
    }
    group_barrier();
    ranking->pair_count = min(half_of(totals, 1) / 4, (u32)CAPACITY(group.stage));
}

/* Gives each row a pair, as the places of its later item. */
DEVICE void deal_pairs(struct group group, halves *pairs, const struct ranking *ranking)
{
    UNROLL
    for (u32 row = 0; row < OLD_ROWS(group.stage); row++)
        scratch_fill(group, half_of(ranking->places[row], 1),
                     half_of(settled(ranking->ranks[row]), 0), ranking->places[row], USUAL_RANK);
    group_barrier();
    UNROLL
    for (u32 row = 0; row < NEW_ROWS(group.stage); row++)
        pairs[row] =
            is_within(row, ranking->pair_count) ? scratch_get(group, 4 * place_in(row)) : 0;
    group_barrier();
}

/* Lists the items' tags in key order. A tag is the bits after the key, then the slot. */
DEVICE void list_tags(struct group group, struct registers *own, const struct gathered *gathered,
                      const struct ranking *ranking)
{
    UNROLL
    for (u32 row = 0; row < OLD_ROWS(group.stage); row++) {
        u32 tag = (gathered->items[row][0] << KEY_BITS & ~SLOT_MASK) + place_in(row);
        if (is_within(row, gathered->count))
            scratch_put(group, half_of(ranking->places[row], 0), tag);
        if (takes_words_late(group))
            take_words(own, gathered, row, 0, early_words(group));
    }
    group_barrier();
}

/* Finds each pair's parents and the sum of their tags, which is 0 in a row with no pair. */
DEVICE void sum_tags(struct group group, struct registers *own, u32 *sums, const halves *pairs,
                     u32 pair_count)
{
    UNROLL
    for (u32 row = 0; row < NEW_ROWS(group.stage); row++) {
        u32 later = half_of(pairs[row], 0);
        u32 distance = 4 + 4 * place_in(row) - half_of(pairs[row], 1);
        u32 tag = scratch_get(group, later);
        u32 other = is_within(row, pair_count) ? scratch_get(group, later - distance) : tag;
        own->parents[row] = settled(4 * (pick_bytes(tag, other, 0x5410) & SLOT_MASK * 0x10001));
        sums[row] = settled(tag ^ other);
    }
    group_barrier();
}

/* Tags that cancel nearly always mean the same leaves. Such sums would swamp later levels. */
DEVICE void rank_pairs(struct group group, struct registers *own, const u32 *sums)
{
    reset_counters(group, BUCKETS);
    group_barrier();
    UNROLL
    for (u32 row = 0; row < NEW_ROWS(group.stage); row++)
        own->ranks[row] =
            sums[row] > SLOT_MASK ? take_rank(group, sums[row] >> (32 - BUCKET_BITS)) : NO_RANK;
}

/* The second gather. The last early word of each item still lacks the bits that it brings. */
DEVICE void add_last_words(struct group group, struct registers *own, struct arrays from,
                           u32 bucket)
{
    const u32 lacking = early_words(group) - 1;
    struct gathered gathered = {{{0}}}; /* a call in here would crash Mesa's rusticl */
    gathered.count = list_items(group, from.kept.tables, bucket);
    group_barrier();
    UNROLL
    for (u32 row = 0; row < OLD_ROWS(group.stage); row++)
        load_last_words(gathered.items[row], from, listed_address(group, row, gathered.count),
                        group.stage - 1);
    UNROLL
    for (u32 row = 0; row < OLD_ROWS(group.stage); row++) {
        u32 early = own->words[row][lacking];
        take_words(own, &gathered, row, lacking, ITEM_WORDS(group.stage));
        own->words[row][lacking] = settled(own->words[row][lacking] | early);
    }
}

DEVICE void join_bucket(struct group group, struct arrays to, struct arrays from, u32 bucket,
                        u32 read_ahead_distance)
{
    struct gathered gathered = {{{0}}};
    struct ranking ranking;
    struct registers own;
    halves pairs[ROWS_MAX];
    u32 sums[ROWS_MAX];
    gather(group, &gathered, from, bucket);
    rank_items(group, &ranking, &own, &gathered);
    read_ahead(from, bucket, read_ahead_distance, group.stage - 1);
    place_items(group, &ranking);
    deal_pairs(group, pairs, &ranking);
    list_tags(group, &own, &gathered, &ranking);
    sum_tags(group, &own, sums, pairs, ranking.pair_count);
    rank_pairs(group, &own, sums);
    u32 count = sort_parents(group, &own, to.kept.tables, bucket);
    if (gathers_twice(group))
        add_last_words(group, &own, from, settled(bucket));
    store_tile(group, to, &own, bucket, count);
}

#endif
