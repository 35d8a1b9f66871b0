#include "src/submit/attempt.h"

#include "src/util/clock.h"

/* Seconds that a node is trusted to stay who it is, on one connection. */
static const double IDENTITY_AGE = 0.25;

/* Only a node of the run's chain may judge its blocks. */
static bool check_chain(struct attempt_link *link, struct node_error *error)
{
    struct upstream *upstream = &link->upstream;
    bool ok =
        upstream_identify(upstream, error) && upstream_check_chain(upstream, error, link->chain);
    link->identified = ok ? clock_now() : 0;
    link->connections = rpc_connections(upstream->client);
    return ok;
}

static bool is_identified(const struct attempt_link *link)
{
    return link->identified != 0 && clock_now() < link->identified + IDENTITY_AGE &&
           link->connections == rpc_connections(link->upstream.client);
}

static bool locate(struct attempt_link *link, struct rpc_place *place, struct node_error *error,
                   const struct found_block *block)
{
    return rpc_place(link->upstream.client, place, &error->failure, &block->id, block->height) ||
           node_error_from_call(error);
}

/* Some nodes never answer for a block whose parent they have dropped, but their chain tells. */
static bool judge_by_chain(struct attempt_link *link, struct answer *answer,
                           const struct found_block *block)
{
    struct rpc_place place;
    struct node_error unused;
    if (!locate(link, &place, &unused, block))
        return false;
    answer->verdict = place.standing == RPC_ON_CHAIN ? RPC_ACCEPTED : RPC_ORPHANED;
    answer->reason =
        (struct rpc_reason){"another block holds its height (the node never answered)"};
    return place.standing == RPC_ON_CHAIN || place.standing == RPC_DISPLACED;
}

static bool send_block(struct attempt_link *link, struct answer *answer, struct node_error *error,
                       const struct found_block *block)
{
    struct rpc_block solved = {block->id, block->parent, block->height, block->hex, block->workid};
    double timed_out = clock_now() + link->upstream.options->rpc_timeout;
    return rpc_submit(link->upstream.client, &answer->verdict, &answer->reason, &error->failure,
                      &solved) ||
           (clock_now() >= timed_out && judge_by_chain(link, answer, block)) ||
           node_error_from_call(error);
}

static bool submit(struct attempt_link *link, struct answer *answer, struct node_error *error,
                   const struct attempt *attempt)
{
    const struct found_block *block = attempt->block;
    /* The node that gave the template gets the block before any question: this is a race. */
    if (!attempt->is_trusted && !is_identified(link) && !check_chain(link, error))
        return false;
    struct rpc_place place = {.standing = RPC_BEYOND};
    if (attempt->is_unsent && !locate(link, &place, error, block))
        return false;
    if (place.standing == RPC_ON_CHAIN) {
        *answer = (struct answer){.kind = ANSWER_WAS_THERE, .verdict = RPC_ACCEPTED};
        return true;
    }
    answer->kind = ANSWER_NONE;
    if (!send_block(link, answer, error, block) ||
        (answer->verdict != RPC_ACCEPTED && !check_chain(link, error)))
        return false;
    answer->kind = ANSWER_VERDICT;
    return true;
}

bool attempt_submit(struct attempt_link *link, struct answer *answer, struct node_error *error,
                    const struct attempt *attempt)
{
    *answer = (struct answer){.kind = ANSWER_NOT_SENT};
    bool ok = submit(link, answer, error, attempt);
    if (!ok && error->kind == NODE_FOREIGN)
        answer->kind = ANSWER_FOREIGN;
    return ok;
}

bool attempt_audit(struct attempt_link *link, struct rpc_place *place, struct node_error *error,
                   const struct found_block *block)
{
    return locate(link, place, error, block) &&
           ((place->standing == RPC_ON_CHAIN && is_identified(link)) || check_chain(link, error));
}
