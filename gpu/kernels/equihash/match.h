/* Stage K: looks in a bucket for equal items, which are rare, with a chained hash table. */
#ifndef ADIT_EQUIHASH_MATCH_H
#define ADIT_EQUIHASH_MATCH_H

#include "gpu/kernels/equihash/gather.h"

#define CHAIN_BITS (KEY_BITS + 1)
#define CHAINS (1 << CHAIN_BITS)
#define CHAIN_END (SLOTS - 1) /* the slot that gather() leaves empty; it links to itself */

/* Gives each slot a link, in `links` and in the window: the bits of its item after those that chose
 * the chain, then the next slot. */
DEVICE void link_items(SHARED struct board *board, u32 *links, const struct gathered *gathered)
{
    UNROLL
    for (u32 first = 0; first < CHAINS / 4; first += THREADS)
        if (CHAINS >= 4 * THREADS || thread_index() < CHAINS / 4)
            ((SHARED u32x4 *)window(board))[first + thread_index()] =
                make_u32x4(CHAIN_END, CHAIN_END, CHAIN_END, CHAIN_END);
    group_barrier();
    UNROLL
    for (u32 row = 0; row < ROWS(EQ_K); row++) {
        SHARED u32 *head = window(board) + (gathered->items[row][0] >> (32 - CHAIN_BITS));
        links[row] = is_within(row, gathered->count) ? atomic_xchg(head, place_in(row)) : CHAIN_END;
    }
    group_barrier();
    UNROLL
    for (u32 row = 0; row < ROWS(EQ_K); row++) {
        links[row] |= gathered->items[row][0] << CHAIN_BITS & ~SLOT_MASK;
        window(board)[place_in(row)] = links[row];
    }
    group_barrier();
}

/* Rules out nearly every item, without a branch. */
DEVICE bool may_match(SHARED const u32 *chains, u32 own)
{
    u32 link = own, difference = ~0u;
    UNROLL
    for (u32 step = 0; step < USUAL_CHAIN; step++) {
        link = chains[link & SLOT_MASK];
        difference = min(difference, link ^ own);
    }
    return difference <= SLOT_MASK || (link & SLOT_MASK) != CHAIN_END;
}

DEVICE void report_matches(GLOBAL struct record *record, SHARED const u32 *chains, u32 bucket,
                           u32 own_slot)
{
    u32 own = chains[own_slot];
    for (u32 slot = own & SLOT_MASK; slot != CHAIN_END; slot = chains[slot] & SLOT_MASK) {
        if ((chains[slot] ^ own) > SLOT_MASK)
            continue;
        u32 number = atomic_add(&record->candidate_count, 1u);
        if (number < CANDIDATES) {
            record->candidates[number].bucket = bucket;
            record->candidates[number].slots = slot | own_slot << 16;
        }
    }
}

DEVICE void match_bucket(SHARED struct board *board, GLOBAL struct record *record,
                         GLOBAL const u32 *from, u32 bucket)
{
    struct gathered gathered;
    u32 links[ROWS_MAX];
    gather(board, &gathered, record, from, bucket, EQ_K);
    link_items(board, links, &gathered);
    UNROLL
    for (u32 row = 0; row < ROWS(EQ_K); row++)
        if (may_match(window(board), links[row]) && is_within(row, gathered.count))
            report_matches(record, window(board), bucket, place_in(row));
}

#endif
