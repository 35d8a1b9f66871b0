/* A block's place in time, and its difficulty, as the node tells them. */
#pragma once

#include "block/hash.h"
#include "rpc/client.h"

struct rpc_block_info {
    uint32_t height;
    uint32_t time;
    uint32_t median_time; /* of it and the ten before; `time` where the node does not say */
    double unit_work;     /* the work of a block at the node's difficulty 1; 0 if it does not say */
};

/* A block that the node does not know is a failure. A call that fails leaves `info` as it was. */
MUST_USE bool rpc_block_info(struct rpc_client *client, struct rpc_block_info *info,
                             struct rpc_failure *failure, const struct block_id *id);
