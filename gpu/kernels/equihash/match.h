/* Stage K: looks in a bucket for equal items, which are rare, with a chained hash table. */
#ifndef ADIT_EQUIHASH_MATCH_H
#define ADIT_EQUIHASH_MATCH_H

#include "gpu/kernels/equihash/gather.h"

#define CHAIN_BITS (KEY_BITS + (SCRATCH_WORDS >= 2 * KEYS))
#define CHAINS (1 << CHAIN_BITS)
/* The slot that gather() leaves empty. It links to itself. */
#define CHAIN_END (OLD_ROWS(EQ_K) * THREADS - 1)

STATIC_ASSERT(ITEM_BITS(EQ_K - 1) - CHAIN_BITS < 32 &&
                  (SLOT_MASK + 1ull) << (ITEM_BITS(EQ_K - 1) - CHAIN_BITS) <= 1ull << 32,
              "a link holds the rest of its item");

/* Gives each slot a link, in `links` and in the scratch: the bits of its item after those that
 * chose the chain, then the next slot. */
DEVICE void link_items(struct group group, u32 *links, const struct gathered *gathered)
{
    SHARED u32 *heads = counters(group);
    UNROLL
    for (u32 first = 0; first < CHAINS / 4; first += THREADS)
        if (CHAINS >= 4 * THREADS || thread_index() < CHAINS / 4)
            ((SHARED u32x4 *)heads)[first + thread_index()] =
                make_u32x4(CHAIN_END, CHAIN_END, CHAIN_END, CHAIN_END);
    group_barrier();
    UNROLL
    for (u32 row = 0; row < OLD_ROWS(EQ_K); row++) {
        SHARED u32 *head = heads + (gathered->items[row][0] >> (32 - CHAIN_BITS));
        links[row] = is_within(row, gathered->count) ? atomic_xchg(head, place_in(row)) : CHAIN_END;
    }
    group_barrier();
    UNROLL
    for (u32 row = 0; row < OLD_ROWS(EQ_K); row++) {
        links[row] |= gathered->items[row][0] << CHAIN_BITS & ~SLOT_MASK;
        scratch_put(group, 4 * place_in(row), links[row]);
    }
    group_barrier();
}

DEVICE u32 next_link(struct group group, u32 link)
{
    return scratch_get(group, 4 * (link & SLOT_MASK));
}

/* Rules out nearly every item, without a branch. */
DEVICE bool may_match(struct group group, u32 own)
{
    u32 link = own, difference = ~0u;
    UNROLL
    for (u32 step = 0; step < USUAL_CHAIN; step++) {
        link = next_link(group, link);
        difference = min(difference, link ^ own);
    }
    return difference <= SLOT_MASK || (link & SLOT_MASK) != CHAIN_END;
}

DEVICE void note_matches(struct group group, GLOBAL struct lane_state *state, u32 bucket,
                         u32 own_slot)
{
    u32 own = next_link(group, own_slot);
    for (u32 link = own; (link & SLOT_MASK) != CHAIN_END; link = next_link(group, link)) {
        if ((next_link(group, link) ^ own) > SLOT_MASK)
            continue;
        u32 number = atomic_add(&state->candidate_count, 1u);
        if (number < CANDIDATES) {
            state->candidates[number].bucket = bucket;
            state->candidates[number].slots = (link & SLOT_MASK) | own_slot << 16;
        }
    }
}

DEVICE void match_bucket(struct group group, GLOBAL struct lane_state *state, struct arrays from,
                         u32 bucket)
{
    struct gathered gathered = {{{0}}};
    u32 links[ROWS_MAX];
    gather(group, &gathered, from, bucket);
    link_items(group, links, &gathered);
    UNROLL
    for (u32 row = 0; row < OLD_ROWS(EQ_K); row++)
        if (may_match(group, links[row]) && is_within(row, gathered.count))
            note_matches(group, state, bucket, place_in(row));
}

#endif
