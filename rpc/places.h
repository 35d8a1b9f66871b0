/* Where many blocks stand, in few calls. */
#pragma once

#include "rpc/node.h"

enum {
    RPC_PLACES_MAX = 1000
};

/* rpc_place for each of `count` blocks, at most RPC_PLACES_MAX, on a node whose best chain ends at
 * `tip_height`. A node that takes no batches is asked about one at a time. */
MUST_USE bool rpc_places(struct rpc_client *client, struct rpc_place *places,
                         struct rpc_failure *failure, uint32_t tip_height,
                         const struct chain_tip *blocks, size_t count);
