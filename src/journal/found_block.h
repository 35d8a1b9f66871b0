/* A found block, and what became of it. */
#pragma once

#include "src/node/session.h"
#include "src/status/stats.h"

#include <stdatomic.h>

/* It never changes once it is shared, and any thread may hold and release it. */
struct find {
    atomic_uint references;
    struct chain_key chain;
    struct block_id id;
    struct block_id parent;
    uint32_t height;
    uint64_t reward; /* in the chain's smallest unit */
    struct block_amount_text reward_text;
    char payee[BLOCK_ADDRESS_SIZE];
    time_t time;
    char node[RPC_URL_MAX]; /* whose template it was built on */
    char *workid;           /* or NULL */
    char *hex;              /* the whole block; NULL in a record that was read without it */
};

struct fate {
    enum status_block_state state;
    struct rpc_reason reason; /* why it is orphaned or rejected; else empty */
};

/* An empty find with one reference, or NULL if memory is short. */
MUST_USE struct find *find_new(void);

const struct find *find_hold(const struct find *find);

/* Drops a reference; the last frees the find and its strings. Takes NULL. */
void find_release(const struct find *find);

/* False if the node can say nothing of the block: it has neither seen it nor reached its height. */
bool find_is_placed(const struct rpc_place *place);

/* The fate that follows from an earlier one and from where a synced node places the block now. */
struct fate find_fate(const struct fate *earlier, const struct rpc_place *place, unsigned maturity);
