/* Questions to a node about itself and its chain. Each call fills `failure` when it returns false.
 */
#pragma once

#include "block/chain.h"
#include "block/hash.h"
#include "rpc/client.h"

/* Which chain a node serves, or a block belongs to. Plain data. */
struct chain_key {
    char coin[BLOCK_NAME_SIZE];
    char network[16];
    char genesis[65];
};

bool chain_key_equal(const struct chain_key *a, const struct chain_key *b);

/* The end of a node's best chain. */
struct chain_tip {
    struct block_id id;
    uint32_t height;
    double work; /* of the whole chain; 0 if the node does not say */
};

/* Plain data. Text is cut to fit, and empty where the node gives none. */
struct rpc_identity {
    char subversion[256];
    char genesis[65];
    char network[32];
    char info_name[64];
    struct chain_tip tip;
    /* By its headers, its peers or its clock, any of which may be wrong; 0 if too few to matter. */
    uint32_t blocks_missing;
    struct error lag; /* a sure sign that the node is behind its network; empty if there is none */
};

MUST_USE bool rpc_identify(struct rpc_client *client, struct rpc_identity *identity,
                           struct rpc_failure *failure);

MUST_USE bool rpc_tip(struct rpc_client *client, struct block_id *tip, struct rpc_failure *failure);

struct rpc_header {
    bool is_known;         /* if not, the rest is zero */
    int64_t confirmations; /* 1 for the tip; below that off the best chain */
    uint32_t version;
    uint32_t time;
    double work;            /* as in chain_tip */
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
    int64_t confirmations; /* RPC_ON_CHAIN only */
    enum rpc_standing standing;
    bool is_known; /* the node has the block's header, on whichever branch */
};

/* Where a block of this id and height stands now. */
MUST_USE bool rpc_place(struct rpc_client *client, struct rpc_place *place,
                        struct rpc_failure *failure, const struct block_id *id, uint32_t height);

enum {
    RPC_INVALID_TIPS_MAX = 8
};

/* The highest branches that a node holds to be invalid. */
struct rpc_invalid_tips {
    size_t count;
    struct chain_tip tips[RPC_INVALID_TIPS_MAX];
    struct chain_tip roots[RPC_INVALID_TIPS_MAX]; /* each one's first block, or the lowest found */
};

/* A node that does not offer getchaintips names none. */
MUST_USE bool rpc_invalid_tips(struct rpc_client *client, struct rpc_invalid_tips *invalid,
                               struct rpc_failure *failure);

/* Whether the node's best chain runs through any of another node's invalid branches. */
MUST_USE bool rpc_follows_any(struct rpc_client *client, bool *follows, struct rpc_failure *failure,
                              const struct rpc_invalid_tips *invalid);

/* Whether a call failed because the node lacks the method, or forbids it to this login. */
bool rpc_is_unoffered(const struct rpc_failure *failure);

/* The header in hex, as a JSON string for the caller to release. NULL on failure. */
MUST_USE json_t *rpc_raw_header(struct rpc_client *client, struct rpc_failure *failure,
                                const struct block_id *id);

/* The script that pays an address, in hex, for the caller to release: a JSON string, or null if the
 * node takes the address for invalid. NULL on failure. */
MUST_USE json_t *rpc_address_script(struct rpc_client *client, struct rpc_failure *failure,
                                    const char *address);
