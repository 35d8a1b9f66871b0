/* The template of each block of a run, as generate's options shape it. */
#pragma once

#include "rpc/block_info.h"
#include "src/cmd/generate/mempool.h"

/* The option, if any, that makes blocks which need not follow the node's tip and clock. */
const char *plan_detour(const struct options *options);

/* Fails if the options would waste a block on this chain, or cannot make a valid one. */
MUST_USE bool plan_check(struct node_error *error, const struct upstream *upstream);

/* Chooses the transactions of a template on the node's tip. `done` blocks came before it. */
MUST_USE bool plan_transactions(struct mempool_check *check, struct node_error *error,
                                struct upstream *upstream, json_t *template, uint64_t done);

/* The block that the next is to be built on. */
struct plan_parent {
    struct block_id id;
    struct rpc_block_info info;
};

/* Turns the node's template into that of a block on `parent`, with the transactions and the time
 * that the options ask for. `takes_mempool`: unless they name transactions, and if it is the tip.
 */
MUST_USE bool plan_block(struct mempool_check *check, struct node_error *error,
                         struct upstream *upstream, json_t *template,
                         const struct plan_parent *parent, uint64_t done, bool takes_mempool);
