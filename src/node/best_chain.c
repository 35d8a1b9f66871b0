#include "src/node/best_chain.h"

#include "src/node/failover.h"

#include <string.h>

struct candidate {
    struct upstream upstream;
    bool is_invalid;
    bool is_synced;
};

/* Marks the candidates whose chains the judge holds to be invalid. */
static void hear_objections(struct candidate *candidates, size_t count, struct upstream *judge)
{
    struct rpc_invalid_tips invalid;
    struct rpc_failure failure;
    bool has_asked = false;
    for (size_t i = 0; i < count; i++) {
        struct upstream *other = &candidates[i].upstream;
        if (!chain_key_equal(&other->key, &judge->key) ||
            block_id_equal(&other->identity.tip.id, &judge->identity.tip.id))
            continue;
        if (!has_asked && !rpc_invalid_tips(judge->client, &invalid, &failure))
            return;
        has_asked = true;
        bool follows;
        candidates[i].is_invalid |=
            rpc_follows_any(other->client, &follows, &failure, &invalid) && follows;
    }
}

static bool is_better(const struct candidate *a, const struct candidate *b)
{
    const struct chain_tip *own = &a->upstream.identity.tip;
    const struct chain_tip *other = &b->upstream.identity.tip;
    if (a->is_invalid != b->is_invalid)
        return b->is_invalid;
    if (failover_is_ahead(own, other) || failover_is_ahead(other, own))
        return failover_is_ahead(own, other);
    if (a->is_synced != b->is_synced)
        return a->is_synced;
    return memcmp(&own->id, &other->id, sizeof own->id) < 0;
}

static bool is_outworked(const struct candidate *candidates, size_t count,
                         const struct upstream *upstream)
{
    for (size_t i = 0; i < count; i++)
        if (chain_key_equal(&candidates[i].upstream.key, &upstream->key) &&
            failover_is_ahead(&candidates[i].upstream.identity.tip, &upstream->identity.tip))
            return true;
    return false;
}

void best_chains_find(struct best_chains *best, struct error *why, const struct options *options,
                      const struct endpoints *endpoints)
{
    static struct candidate candidates[OPTIONS_URLS_MAX];
    size_t count = 0;
    for (size_t i = 0; i < endpoints->count; i++) {
        struct upstream *upstream = &candidates[count].upstream;
        struct node_error error;
        struct error doubt;
        if (upstream_open(upstream, &error.failure.error, options, &endpoints->endpoints[i]) &&
            upstream_identify(upstream, &error)) {
            candidates[count].is_invalid = false;
            candidates[count++].is_synced = upstream_check_synced(upstream, &doubt, &error);
        } else {
            *why = error.failure.error;
            rpc_close(upstream->client);
        }
    }
    for (size_t i = 0; i < count; i++)
        hear_objections(candidates, count, &candidates[i].upstream);

    best->count = 0;
    for (size_t i = 0; i < count; i++) {
        size_t winner = count;
        for (size_t j = 0; j < count; j++)
            if (chain_key_equal(&candidates[j].upstream.key, &candidates[i].upstream.key) &&
                (winner == count || is_better(&candidates[j], &candidates[winner])))
                winner = j;
        if (winner != i) {
            rpc_close(candidates[i].upstream.client);
            continue;
        }
        best->is_disputed[best->count] = is_outworked(candidates, count, &candidates[i].upstream);
        best->upstreams[best->count++] = candidates[i].upstream;
    }
}
