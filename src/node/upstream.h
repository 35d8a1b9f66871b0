/* A connection to a node, and the steps from there to a job that is safe to mine. The poller takes
 * them again and again; `adit check` takes each once. */
#pragma once

#include "rpc/mining.h"
#include "src/config/options.h"
#include "src/node/sync.h"

enum node_error_kind {
    NODE_FAILING,       /* a call failed: see `failure` */
    NODE_BEHIND,        /* the node is starting, syncing or alone; that ends unaided */
    NODE_PAUSED,        /* the chain's rules forbid a block of ours for now */
    NODE_MISCONFIGURED, /* the user must change the address, adit's settings or the node's */
    NODE_FOREIGN,       /* the node is not on the chain being mined */
    NODE_REJECTS,       /* the node rejected a proposal */
};

/* Why a step failed. `failure.error` is the text for every kind. */
struct node_error {
    enum node_error_kind kind;
    struct rpc_failure failure;
    bool is_about_payee; /* after upstream_build only */
};

/* Fills an error that is not a failed call, as an expression that is false. */
#define node_error_set(error, kind_, ...)                                                          \
    ((error)->kind = (kind_), rpc_fail(&(error)->failure, RPC_MALFORMED, 0, __VA_ARGS__))

/* Completes an error whose `failure` a call has filled. Returns false. */
bool node_error_from_call(struct node_error *error);

/* Whether the node is merely out of reach, and so has said nothing against its last job. */
bool node_error_is_silence(const struct node_error *error);

/* One thread at a time may use it. */
struct upstream {
    const struct options *options;
    const struct rpc_endpoint *endpoint;
    struct rpc_client *client;
    /* Set by upstream_identify. */
    struct rpc_identity identity;
    struct block_chain chain;
    struct chain_key key;
    struct sync_progress progress;
    /* Set by upstream_check_payout. */
    struct block_payout payout;
};

/* `options` and `endpoint` must outlive the upstream. Free it with rpc_close(upstream->client). */
MUST_USE bool upstream_open(struct upstream *upstream, struct error *error,
                            const struct options *options, const struct rpc_endpoint *endpoint);

/* Asks the node who it is, and recognises its chain. */
MUST_USE bool upstream_identify(struct upstream *upstream, struct node_error *error);

/* Fails unless the chain last recognised is `expected`. */
MUST_USE bool upstream_check_chain(const struct upstream *upstream, struct node_error *error,
                                   const struct chain_key *expected);

/* Fails if the node was behind its network when it was last identified. Else `doubt` is empty, or
 * says why it may have stalled. */
MUST_USE bool upstream_check_synced(const struct upstream *upstream, struct error *doubt,
                                    struct node_error *error);

/* Reads --coinbase-addr as an address of the chain. */
MUST_USE bool upstream_check_payout(struct upstream *upstream, struct node_error *error);

/* Fetches a template, which the caller releases. NULL on failure. */
MUST_USE json_t *upstream_fetch(struct upstream *upstream, struct node_error *error);

/* Makes a job of a template, for the caller to release. NULL on failure. The job's times keep the
 * chain's least gap to the parent. */
MUST_USE const struct block_job *upstream_build(struct upstream *upstream, struct node_error *error,
                                                const json_t *template);

/* Fails if the job's parent, which the node accepted, does not verify with the job's parameters.
 * Also fails if the chain has yet to take them up. `remark` says what was found otherwise. */
MUST_USE bool upstream_check_work(struct upstream *upstream, struct error *remark,
                                  struct node_error *error, const struct block_job *job);

/* Fails if the node takes proposals and rejects the job's. */
MUST_USE bool upstream_check_proposal(struct upstream *upstream, struct node_error *error,
                                      const struct block_job *job);

/* Fails if a block on this parent would be one too many of our algorithm in a row. */
MUST_USE bool upstream_check_turn(struct upstream *upstream, struct node_error *error,
                                  const struct block_id *parent, uint32_t height);

/* A sentence on whom the job pays. */
struct error upstream_describe_payee(const struct block_job *job);
