#include "src/cmd/generate/plan.h"

#include "src/cmd/generate/choose.h"
#include "src/cmd/generate/template.h"
#include "src/util/log.h"

static const struct options_transactions none;

const char *plan_detour(const struct options *options)
{
    if (options->no_submit)
        return "--no-submit";
    if (options->parent.is_set)
        return "--parent";
    if (options->block_time)
        return "--block-time";
    return options->seed.is_set ? "--seed" : NULL;
}

bool plan_check(struct node_error *error, const struct upstream *upstream)
{
    return upstream->chain.network != BLOCK_MAIN ||
           node_error_set(error, NODE_MISCONFIGURED,
                          "%s is for tests: on a main network it could waste a block",
                          plan_detour(upstream->options));
}

static const struct options_transactions *named(const struct options *options, uint64_t done)
{
    return done == 0 ? &options->transactions : &none;
}

bool plan_transactions(struct mempool_check *check, struct node_error *error,
                       struct upstream *upstream, json_t *template, uint64_t done)
{
    const struct options *options = upstream->options;
    bool is_last = done + 1 >= options->block_count || options->no_submit;
    if (!options->empty && !options->transactions.count)
        return mempool_complete(check, error, upstream, template, is_last);
    /* A node that builds the coinbase must have chosen the named transactions itself. */
    const struct options_transactions *wanted = named(options, done);
    return (!wanted->count || !template_has_coinbase(template) ||
            mempool_complete(check, error, upstream, template, false)) &&
           choose_transactions(error, upstream, template, wanted, NULL);
}

/* What only the node can work out, and only for its tip; or NULL. */
static const char *find_obstacle(const struct upstream *upstream, const json_t *template)
{
    if (template_has_coinbase(template))
        return "builds the coinbase";
    if (template_extension(template))
        return "builds the MWEB block";
    return upstream->chain.network == BLOCK_REGTEST ? NULL : "tells this network's difficulty";
}

static bool check_fork(struct node_error *error, const struct upstream *upstream,
                       const json_t *template, const char *what)
{
    const char *obstacle = find_obstacle(upstream, template);
    return !obstacle ||
           node_error_set(error, NODE_MISCONFIGURED,
                          "%s, but the node %s, and only for a block on its tip", what, obstacle);
}

/* A node tells the subsidy up to the height of its next block. Claiming none is always valid. */
static bool find_subsidy(json_int_t *subsidy, struct node_error *error, struct upstream *upstream,
                         const json_t *template, json_int_t height)
{
    json_int_t next = template_number(template, "height");
    *subsidy =
        height == next ? template_number(template, "coinbasevalue") - template_fees(template) : 0;
    if (height == next + 1)
        log_info("from height %lld the blocks claim no subsidy, since the node cannot yet tell it",
                 height);
    if (height >= next)
        return true;
    json_t *stats =
        rpc_call(upstream->client, &error->failure, "getblockstats", "%lld,[\"subsidy\"]", height);
    *subsidy = template_number(stats, "subsidy");
    bool ok = stats;
    json_decref(stats);
    if (!ok && rpc_was_answered(&error->failure))
        return node_error_set(error, NODE_MISCONFIGURED,
                              "the node does not tell the subsidy at height %lld: %s", height,
                              error->failure.error.text);
    return ok || node_error_from_call(error);
}

static bool set_members(struct node_error *error, json_t *template, json_t *members)
{
    return json_object_update_new(template, members) == 0 ||
           node_error_set(error, NODE_FAILING, "out of memory");
}

/* The difficulty stays, as it does on regtest. The chain's own eras give an Equihash size. */
static bool move(struct node_error *error, struct upstream *upstream, json_t *template,
                 const struct plan_parent *parent, uint64_t done)
{
    json_int_t height = (json_int_t)parent->info.height + 1;
    json_int_t subsidy;
    if (!check_fork(error, upstream, template, "the block's parent is not the node's tip") ||
        !choose_transactions(error, upstream, template, named(upstream->options, done),
                             &parent->id))
        return false;
    json_int_t fees = template_fees(template);
    if (!find_subsidy(&subsidy, error, upstream, template, height))
        return false;
    json_object_del(template, "equihashn");
    json_object_del(template, "capabilities"); /* a proposal must be on the tip */
    return set_members(error, template,
                       json_pack("{s:s, s:I, s:I, s:I}", "previousblockhash",
                                 block_display(parent->id.bytes).text, "height", height,
                                 "coinbasevalue", subsidy + fees, "mintime",
                                 (json_int_t)parent->info.median_time + 1));
}

static bool set_time(struct node_error *error, const struct upstream *upstream, json_t *template,
                     const struct plan_parent *parent, uint64_t done)
{
    const struct options *options = upstream->options;
    unsigned gap =
        block_chain_min_gap(&upstream->chain, (uint32_t)template_number(template, "height"));
    json_int_t least = template_number(template, "mintime");
    if (gap && least < (json_int_t)parent->info.time + gap)
        least = (json_int_t)parent->info.time + gap;
    json_int_t most = template_number(template, "maxtime");
    json_int_t time = template_number(template, "curtime");
    if (options->block_time || options->seed.is_set)
        time = (json_int_t)parent->info.time + 1;
    time = time < least ? least : time;
    if (options->block_time && done == 0)
        time = options->block_time;
    most = most ? most : UINT32_MAX;
    if (time < least || time > most)
        return node_error_set(error, NODE_MISCONFIGURED,
                              "--block-time %lld is too %s: on this parent the node takes no time "
                              "%s %lld",
                              time, time < least ? "early" : "late",
                              time < least ? "before" : "after", time < least ? least : most);
    return set_members(error, template, json_pack("{s:I}", "curtime", time));
}

bool plan_block(struct mempool_check *check, struct node_error *error, struct upstream *upstream,
                json_t *template, const struct plan_parent *parent, uint64_t done,
                bool takes_mempool)
{
    const struct options *options = upstream->options;
    if (options->no_submit && options->block_count > 1 &&
        !check_fork(error, upstream, template, "--no-submit is asked for several blocks"))
        return false;
    struct block_id tip = template_parent(template);
    bool ok;
    if (!block_id_equal(&tip, &parent->id))
        ok = move(error, upstream, template, parent, done);
    else if (!takes_mempool)
        ok = choose_transactions(error, upstream, template, named(options, done), NULL);
    else
        ok = plan_transactions(check, error, upstream, template, done);
    return ok && set_time(error, upstream, template, parent, done);
}
