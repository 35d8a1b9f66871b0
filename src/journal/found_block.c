#include "src/journal/found_block.h"

#include <stdlib.h>

struct find *find_new(void)
{
    struct find *find = calloc(1, sizeof *find);
    if (find)
        atomic_init(&find->references, 1);
    return find;
}

const struct find *find_hold(const struct find *find)
{
    atomic_fetch_add(&((struct find *)find)->references, 1);
    return find;
}

void find_release(const struct find *find)
{
    struct find *owned = (struct find *)find;
    if (!owned || atomic_fetch_sub(&owned->references, 1) > 1)
        return;
    free(owned->workid);
    free(owned->hex);
    free(owned);
}

bool find_is_placed(const struct rpc_place *place)
{
    return place->is_known || place->standing == RPC_ON_CHAIN || place->standing == RPC_DISPLACED;
}

struct fate find_fate(const struct fate *earlier, const struct rpc_place *place, unsigned maturity)
{
    if (place->standing == RPC_ON_CHAIN)
        return (struct fate){.state = place->confirmations > maturity ? STATUS_BLOCK_MATURED
                                                                      : STATUS_BLOCK_ACCEPTED};
    if (earlier->state == STATUS_BLOCK_REJECTED || !find_is_placed(place))
        return *earlier;
    if (place->standing == RPC_DISPLACED)
        return (struct fate){STATUS_BLOCK_ORPHANED, {"another block holds its height"}};
    if (earlier->state == STATUS_BLOCK_PENDING)
        return *earlier;
    return (struct fate){STATUS_BLOCK_ORPHANED, {"it is no longer on the node's chain"}};
}
