/* A found block, and what became of it. */
#pragma once

#include "rpc/mining.h"

#include <stdatomic.h>
#include <time.h>

enum {
    FOUND_BLOCK_FINDER_SIZE = 128
};

/* In this order in the status, too. */
enum block_state {
    BLOCK_PENDING,
    BLOCK_ACCEPTED,
    BLOCK_MATURED,
    BLOCK_ORPHANED,
    BLOCK_REJECTED,
    BLOCK_STATES,
};

/* The name that users, scripts and the journal see, such as "accepted". */
const char *block_state_name(enum block_state state);

/* It never changes once it is shared, and any thread may hold and release it. */
struct found_block {
    atomic_uint references;
    struct chain_key chain;
    struct block_id id;
    struct block_id parent;
    uint32_t height;
    uint64_t reward; /* in the chain's smallest unit */
    struct block_amount_text reward_text;
    char payee[BLOCK_ADDRESS_SIZE];
    time_t time;
    char node[RPC_URL_MAX];               /* whose template it was built on */
    char finder[FOUND_BLOCK_FINDER_SIZE]; /* a device's id or a worker's name; may be empty */
    char *workid;                         /* or NULL */
    char *hex; /* the whole block; NULL in a record that was read without it */
};

struct outcome {
    enum block_state state;
    struct rpc_reason reason; /* why it is orphaned or rejected; else empty */
};

/* An empty block with one reference, or NULL if memory is short. */
MUST_USE struct found_block *found_block_new(void);

const struct found_block *found_block_hold(const struct found_block *block);

/* Drops a reference; the last frees the block and its strings. Takes NULL. */
void found_block_release(const struct found_block *block);

/* Whether the block is of the chain that the node at `url` serves. A chain that was unlisted when
 * the block was found may have a name by now; since forks share a genesis block, only the node that
 * gave the template then speaks for it. */
bool found_block_is_of(const struct found_block *block, const struct chain_key *chain,
                       const char *url);

/* False if the node can say nothing of the block: it has neither seen it nor reached its height. */
bool outcome_is_known(const struct rpc_place *place);

/* The outcome that follows from an earlier one and from where a synced node places the block now.
 */
struct outcome outcome_at(const struct outcome *earlier, const struct rpc_place *place,
                          unsigned maturity);
