/* A node as a source of work: the steps from a connection to a job that is safe to mine. The mining
 * loop takes them again and again; `adit check` takes each once. */
#pragma once

#include "rpc/mining.h"
#include "src/config/options.h"

enum trouble_kind {
    TROUBLE_NODE,     /* a call failed: see `failure` */
    TROUBLE_BEHIND,   /* the node is starting, syncing or alone; that ends unaided */
    TROUBLE_PAUSE,    /* the chain's rules forbid a block of ours for now */
    TROUBLE_SETUP,    /* the user must change the address, adit's settings or the node's */
    TROUBLE_FOREIGN,  /* the node is not on the chain being mined */
    TROUBLE_REJECTED, /* the node rejected a proposal */
};

/* Why a step failed. `failure.error` is the text for every kind. */
struct trouble {
    enum trouble_kind kind;
    struct rpc_failure failure;
    bool is_about_payee; /* after session_fetch only */
};

/* Fills a trouble that is not a failed call, as an expression that is false. */
#define trouble_set(trouble, kind_, ...)                                                           \
    ((trouble)->kind = (kind_), rpc_fail(&(trouble)->failure, RPC_MALFORMED, 0, __VA_ARGS__))

/* Completes a trouble whose `failure` a call has filled. Returns false. */
bool trouble_from_call(struct trouble *trouble);

/* Which chain a node serves, or a block belongs to. Plain data. */
struct chain_key {
    char coin[BLOCK_NAME_SIZE];
    char network[16];
    char genesis[65];
};

bool chain_key_equal(const struct chain_key *a, const struct chain_key *b);

/* One thread at a time may use it. */
struct session {
    const struct options *options;
    const struct rpc_endpoint *endpoint;
    struct rpc_client *client;
    /* Set by session_identify. */
    struct rpc_identity identity;
    struct block_chain chain;
    struct chain_key key;
    double missing_since; /* when the node began to lack blocks whose headers it has */
    /* Set by session_check_payout. */
    struct block_payout payout;
};

/* `options` and `endpoint` must outlive the source. Free it with rpc_close(source->client). */
MUST_USE bool session_open(struct session *source, struct error *error,
                           const struct options *options, const struct rpc_endpoint *endpoint);

/* Asks the node who it is, and recognises its chain. */
MUST_USE bool session_identify(struct session *source, struct trouble *trouble);

/* Fails unless the chain last recognised is `expected`. */
MUST_USE bool session_check_chain(const struct session *source, struct trouble *trouble,
                                  const struct chain_key *expected);

/* Fails if the node was behind its network when it was last identified. */
MUST_USE bool session_check_synced(const struct session *source, struct trouble *trouble);

/* Reads --coinbase-addr as an address of the chain. */
MUST_USE bool session_check_payout(struct session *source, struct trouble *trouble);

/* Fetches a template and makes a job of it, which the caller releases. NULL on failure. */
MUST_USE const struct block_job *session_fetch(struct session *source, struct trouble *trouble);

/* Fails if the job's parent, which the node accepted, does not verify with the job's parameters.
 * Also fails if the chain has yet to take them up. `remark` says what was found otherwise. */
MUST_USE bool session_check_work(struct session *source, struct error *remark,
                                 struct trouble *trouble, const struct block_job *job);

/* Fails if the node takes proposals and rejects the job's. */
MUST_USE bool session_check_proposal(struct session *source, struct trouble *trouble,
                                     const struct block_job *job);

/* Fails if a block on this parent would be one too many of our algorithm in a row. */
MUST_USE bool session_check_turn(struct session *source, struct trouble *trouble,
                                 const struct block_id *parent, uint32_t height);

/* A sentence on whom the job pays. */
struct error session_describe_payee(const struct block_job *job);
