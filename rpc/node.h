/* Questions to a node about itself and its chain. Each call fills `failure` when it returns false.
 */
#pragma once

#include "block/chain.h"
#include "block/hash.h"
#include "rpc/client.h"

/* Plain data. Text is cut to fit, and empty where the node gives none. */
struct rpc_identity {
    char subversion[256];
    char genesis[65];
    char network[32];
    char info_name[64];
    uint32_t height;
    uint32_t blocks_missing; /* of which it has the headers; 0 if they are too few to matter */
    struct error lag; /* a sign that the node is behind its network; empty if there is none */
};

MUST_USE bool rpc_identify(struct rpc_client *client, struct rpc_identity *identity,
                           struct rpc_failure *failure);

MUST_USE bool rpc_tip(struct rpc_client *client, struct block_id *tip, struct rpc_failure *failure);

struct rpc_header {
    bool is_known;         /* if not, the rest is zero */
    int64_t confirmations; /* 1 for the tip; below that off the best chain */
    uint32_t version;
    struct block_id parent; /* zero for the genesis block */
};

/* A node that does not offer getblockheader knows no header. */
MUST_USE bool rpc_header(struct rpc_client *client, struct rpc_header *header,
                         struct rpc_failure *failure, const struct block_id *id);

enum rpc_standing {
    RPC_ON_CHAIN,  /* the block is on the best chain */
    RPC_DISPLACED, /* another block holds its height */
    RPC_VACANT,    /* the best chain ends right below its height */
    RPC_BEYOND,    /* the best chain ends further down */
};

struct rpc_place {
    enum rpc_standing standing;
    int64_t confirmations; /* RPC_ON_CHAIN only */
    bool is_known;         /* the node has the block's header, on whichever branch */
};

/* Where a block of this id and height stands now. */
MUST_USE bool rpc_place(struct rpc_client *client, struct rpc_place *place,
                        struct rpc_failure *failure, const struct block_id *id, uint32_t height);

/* rpc_call for a result that must be a string. */
MUST_USE json_t *rpc_call_for_text(struct rpc_client *client, struct rpc_failure *failure,
                                   const char *method, const char *params);
