#include "src/journal/found_block.h"

#include <stdlib.h>
#include <string.h>

const char *block_state_name(enum block_state state)
{
    static const char *const names[] = {
        [BLOCK_PENDING] = "pending",   [BLOCK_ACCEPTED] = "accepted", [BLOCK_MATURED] = "matured",
        [BLOCK_ORPHANED] = "orphaned", [BLOCK_REJECTED] = "rejected",
    };
    return names[state];
}

struct found_block *found_block_new(void)
{
    struct found_block *block = calloc(1, sizeof *block);
    if (block)
        atomic_init(&block->references, 1);
    return block;
}

const struct found_block *found_block_hold(const struct found_block *block)
{
    atomic_fetch_add(&((struct found_block *)block)->references, 1);
    return block;
}

void found_block_release(const struct found_block *block)
{
    struct found_block *owned = (struct found_block *)block;
    if (!owned || atomic_fetch_sub(&owned->references, 1) > 1)
        return;
    free(owned->workid);
    free(owned->hex);
    free(owned);
}

bool found_block_is_of(const struct found_block *block, const struct chain_key *chain,
                       const char *url)
{
    struct chain_key own = block->chain;
    if (strcmp(own.coin, BLOCK_UNLISTED_CHAIN) == 0 && strcmp(block->node, url) == 0)
        memcpy(own.coin, chain->coin, sizeof own.coin);
    return chain_key_equal(&own, chain);
}

bool outcome_is_known(const struct rpc_place *place)
{
    return place->is_known || place->standing == RPC_ON_CHAIN || place->standing == RPC_DISPLACED;
}

struct outcome outcome_at(const struct outcome *earlier, const struct rpc_place *place,
                          unsigned maturity)
{
    if (place->standing == RPC_ON_CHAIN)
        return (struct outcome){.state = place->confirmations > maturity ? BLOCK_MATURED
                                                                         : BLOCK_ACCEPTED};
    if (earlier->state == BLOCK_REJECTED || !outcome_is_known(place))
        return *earlier;
    if (place->standing == RPC_DISPLACED)
        return (struct outcome){BLOCK_ORPHANED, {"another block holds its height"}};
    if (earlier->state == BLOCK_PENDING)
        return *earlier;
    return (struct outcome){BLOCK_ORPHANED, {"it is no longer on the node's chain"}};
}
