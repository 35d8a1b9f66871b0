/* The mining calls: templates, proposals and submissions. */
#pragma once

#include "block/job.h"
#include "rpc/node.h"

/* getblocktemplate's result, as rpc_call returns it. With a `longpollid`, the node holds the reply
 * back until it has news. */
MUST_USE json_t *rpc_fetch_template(struct rpc_client *client, struct rpc_failure *failure,
                                    const struct block_chain *chain, const char *longpollid);

/* The node's own reason for rejecting a block; empty if it gave none. */
struct rpc_reason {
    char text[256];
};

/* Has the node check the job's block, all but its work. A proposal that the tip's moving on has
 * spoilt is given no reason. */
MUST_USE bool rpc_propose(struct rpc_client *client, struct rpc_reason *reason,
                          struct rpc_failure *failure, const struct block_job *job);

/* For Bitcoin Gold's header only: whether the node would take the job's block under Bitcoin's. */
MUST_USE bool rpc_propose_legacy(struct rpc_client *client, bool *is_taken,
                                 struct rpc_failure *failure, const struct block_job *job);

/* Whether a block, or the node's clock, is not yet the chain's least gap past the parent. */
bool rpc_is_too_soon(const struct rpc_reason *reason);

/* A solved block. The strings are borrowed. */
struct rpc_block {
    struct block_id id;
    struct block_id parent;
    uint32_t height;
    const char *hex;
    const char *workid; /* or NULL */
};

enum rpc_verdict {
    RPC_ACCEPTED,    /* seen on the best chain, by its id */
    RPC_ORPHANED,    /* another block holds its height */
    RPC_REJECTED,    /* with a reason */
    RPC_UNEXPLAINED, /* no objection and no rival, yet not on the chain: rejected, if that lasts */
    RPC_IN_HAND,   /* the same, but the node says that it has the block, so it may still be checking
                    */
    RPC_PREMATURE, /* the node has yet to reach the block's parent, or its time */
};

/* Sends the block, then looks for it on the best chain. Sending a block again is harmless. Sets
 * `reason` for every verdict but RPC_ACCEPTED. False means that there is no verdict. */
MUST_USE bool rpc_submit(struct rpc_client *client, enum rpc_verdict *verdict,
                         struct rpc_reason *reason, struct rpc_failure *failure,
                         const struct rpc_block *block);

/* Fails unless the node lets this client call submitblock. It sends no block. */
MUST_USE bool rpc_may_submit(struct rpc_client *client, struct rpc_failure *failure);
