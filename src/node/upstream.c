#include "src/node/upstream.h"

#include "block/pow_probe.h"
#include "rpc/template.h"
#include "src/util/clock.h"

#include <string.h>

enum {
    HTTP_TOO_LARGE = 413
};

bool node_error_from_call(struct node_error *error)
{
    const struct rpc_failure *failure = &error->failure;
    bool is_behind = rpc_refused_with(failure, RPC_CODE_WARMING_UP) ||
                     rpc_refused_with(failure, RPC_CODE_SYNCING) ||
                     rpc_refused_with(failure, RPC_CODE_NO_PEERS);
    error->kind = is_behind ? NODE_BEHIND : NODE_FAILING;
    return false;
}

/* For a step that has written its own text. */
static bool blame(struct node_error *error, enum node_error_kind kind)
{
    return node_error_set(error, kind, "%s", error->failure.error.text);
}

bool node_error_is_silence(const struct node_error *error)
{
    return !rpc_was_answered(&error->failure) ||
           rpc_refused_with(&error->failure, RPC_CODE_WARMING_UP);
}

bool upstream_open(struct upstream *upstream, struct error *error, const struct options *options,
                   const struct rpc_endpoint *endpoint)
{
    *upstream = (struct upstream){.options = options,
                                  .endpoint = endpoint,
                                  .client = rpc_open(error, endpoint, options->rpc_timeout)};
    return upstream->client;
}

bool upstream_identify(struct upstream *upstream, struct node_error *error)
{
    const struct options *options = upstream->options;
    const struct rpc_identity *node = &upstream->identity;
    if (!rpc_identify(upstream->client, &upstream->identity, &error->failure))
        return node_error_from_call(error);

    sync_note_height(&upstream->progress, node->tip.height, clock_now());

    struct block_identity identity = {.subversion = node->subversion,
                                      .genesis = node->genesis,
                                      .network = node->network,
                                      .info_name = node->info_name};
    struct block_choice choice = {.chain = options->chain.name[0] ? options->chain.name : NULL,
                                  .algorithm = options->algo ? options->algo->name : NULL,
                                  .pers = options->pers};
    if (!block_chains_recognise(options->chains, &upstream->chain, &error->failure.error, &identity,
                                &choice))
        return blame(error, NODE_FOREIGN);

    struct chain_key *key = &upstream->key;
    snprintf(key->coin, sizeof key->coin, "%s", upstream->chain.coin);
    snprintf(key->network, sizeof key->network, "%s", block_network_names[upstream->chain.network]);
    snprintf(key->genesis, sizeof key->genesis, "%s", node->genesis);
    if (options->chain.network[0] && strcmp(options->chain.network, key->network) != 0)
        return node_error_set(error, NODE_FOREIGN,
                              "the node is on the %s network, but --chain asks for %s",
                              key->network, options->chain.network);
    return true;
}

bool upstream_check_chain(const struct upstream *upstream, struct node_error *error,
                          const struct chain_key *expected)
{
    const struct chain_key *key = &upstream->key;
    return chain_key_equal(key, expected) ||
           node_error_set(
               error, NODE_FOREIGN,
               "refusing a node of another chain: it serves %s %s (genesis %.16s), not %s "
               "%s (genesis %.16s); check --url",
               key->coin, key->network, key->genesis, expected->coin, expected->network,
               expected->genesis);
}

bool upstream_check_synced(const struct upstream *upstream, struct error *doubt,
                           struct node_error *error)
{
    doubt->text[0] = '\0';
    return sync_judge(&upstream->progress, doubt, &upstream->chain, &upstream->identity,
                      clock_now()) != SYNC_BEHIND ||
           node_error_set(error, NODE_BEHIND, "%s", doubt->text);
}

/* Only the node can read an address of a chain whose prefixes adit does not know. */
static bool ask_for_payout(struct upstream *upstream, struct node_error *error, const char *address)
{
    json_t *script = rpc_address_script(upstream->client, &error->failure, address);
    if (!script)
        return node_error_from_call(error);
    bool ok = block_payout_from_script(&upstream->chain, &upstream->payout, &error->failure.error,
                                       address, json_string_value(script)) ||
              blame(error, NODE_MISCONFIGURED);
    json_decref(script);
    return ok;
}

bool upstream_check_payout(struct upstream *upstream, struct node_error *error)
{
    const char *address = upstream->options->coinbase_addr;
    if (!address)
        return true;
    if (!block_address_known(&upstream->chain))
        return ask_for_payout(upstream, error, address);
    return block_payout_from_address(&upstream->chain, &upstream->payout, &error->failure.error,
                                     upstream->options->chains, address) ||
           blame(error, NODE_MISCONFIGURED);
}

static void explain_refusal(struct upstream *upstream, struct node_error *error)
{
    const struct rpc_failure *failure = &error->failure;
    node_error_from_call(error);
    if (rpc_refused_with(failure, RPC_CODE_NO_METHOD))
        blame(error, NODE_MISCONFIGURED);
    /* One number stands for a missing payee and for all that passes while such a node syncs. */
    if (rpc_refused_with(failure, RPC_CODE_NO_MINER_ADDRESS))
        blame(error,
              strstr(failure->error.text, "miner parameters") ? NODE_MISCONFIGURED : NODE_BEHIND);
    if (error->kind != NODE_FAILING || failure->fault != RPC_REFUSED)
        return;
    if (upstream->chain.template_advice[0] && !strstr(failure->error.text, "time-too-"))
        error_format(&error->failure.error, "%s; %s", failure->error.text,
                     upstream->chain.template_advice);
    /* Some nodes give no template while our algorithm has had its turn. */
    struct node_error cause = {.kind = NODE_FAILING};
    struct block_id tip;
    if (upstream_identify(upstream, &cause) && rpc_tip(upstream->client, &tip, &cause.failure) &&
        !upstream_check_turn(upstream, &cause, &tip, upstream->identity.tip.height + 1) &&
        cause.kind == NODE_PAUSED)
        *error = cause;
}

json_t *upstream_fetch(struct upstream *upstream, struct node_error *error)
{
    json_t *template =
        rpc_fetch_template(upstream->client, &error->failure, &upstream->chain, NULL);
    if (!template)
        explain_refusal(upstream, error);
    return template;
}

static const struct block_job *build(struct upstream *upstream, struct node_error *error,
                                     const json_t *template)
{
    struct block_job_settings settings = {.chain = &upstream->chain,
                                          .payout = &upstream->payout,
                                          .signature = upstream->options->coinbase_sig};
    const struct block_job *job;
    enum block_job_result result =
        rpc_template_job(&job, &error->failure.error, template, &settings);
    error->is_about_payee = result == BLOCK_JOB_WRONG_PAYEE;
    if (result != BLOCK_JOB_OK)
        blame(error, result == BLOCK_JOB_MALFORMED ? NODE_FAILING : NODE_MISCONFIGURED);
    return job;
}

static void raise_time(json_t *template, const char *key, json_int_t least)
{
    json_int_t time = json_integer_value(json_object_get(template, key));
    if (time > 0 && time < least)
        json_object_set_new(template, key, json_integer(least));
}

/* No template tells of a least gap between blocks: both of its times may be too early. */
const struct block_job *upstream_build(struct upstream *upstream, struct node_error *error,
                                       const json_t *template)
{
    uint32_t height = (uint32_t)json_integer_value(json_object_get(template, "height"));
    const char *parent_text = json_string_value(json_object_get(template, "previousblockhash"));
    unsigned gap = block_chain_min_gap(&upstream->chain, height);
    struct block_id id;
    if (gap == 0 || !block_display_parse(id.bytes, parent_text))
        return build(upstream, error, template);
    struct rpc_header parent;
    if (!rpc_header(upstream->client, &parent, &error->failure, &id)) {
        error->is_about_payee = false;
        node_error_from_call(error);
        return NULL;
    }
    json_t *later = json_copy((json_t *)template);
    raise_time(later, "mintime", (json_int_t)parent.time + gap);
    raise_time(later, "curtime", (json_int_t)parent.time + gap);
    const struct block_job *job = build(upstream, error, later);
    json_decref(later);
    return job;
}

/* Whether a call failed only because this node does not do such a thing. */
static bool is_unsupported(struct node_error *error)
{
    node_error_from_call(error);
    return rpc_is_unoffered(&error->failure) ||
           (error->kind == NODE_FAILING && rpc_was_answered(&error->failure));
}

/* Templates name an Equihash size even before the fork that brings it. The one sign of the fork is
 * that the node then refuses Bitcoin's header. */
static bool check_fork(struct upstream *upstream, struct node_error *error,
                       const struct block_job *job)
{
    if (upstream->chain.layout != BLOCK_LAYOUT_HEIGHT || !job->takes_proposals)
        return true;
    bool takes_legacy;
    if (!rpc_propose_legacy(upstream->client, &takes_legacy, &error->failure, job))
        return is_unsupported(error);
    const char *advice = upstream->chain.advice;
    return !takes_legacy || node_error_set(error, NODE_MISCONFIGURED,
                                           "block %u comes before the chain's fork to Equihash; %s",
                                           job->height, advice[0] ? advice : "let it sync");
}

bool upstream_check_work(struct upstream *upstream, struct error *remark, struct node_error *error,
                         const struct block_job *job)
{
    json_t *hex = rpc_raw_header(upstream->client, &error->failure, &job->parent);
    if (!hex) {
        error_format(remark, "the node does not give the tip's header");
        return is_unsupported(error);
    }
    error_format(remark, "the tip verifies as %s", job->pow.algorithm->name);
    enum block_tip_verdict verdict = block_tip_check(&upstream->chain, remark, &job->pow,
                                                     job->height - 1, json_string_value(hex));
    json_decref(hex);
    if (verdict == BLOCK_TIP_BEFORE_FORK)
        return check_fork(upstream, error, job);
    return verdict != BLOCK_TIP_FAIL ||
           node_error_set(error, NODE_MISCONFIGURED, "%s", remark->text);
}

static const char *proposal_advice(const struct upstream *upstream, const char *reason)
{
    if (strncmp(reason, "time-", strlen("time-")) == 0)
        return "check the node's clock or mock time, and any --block-time";
    if (upstream->options->transactions.count)
        return "check --tx, and see the node's log";
    const char *advice = upstream->chain.advice;
    return advice[0] ? advice : "check --chain, and see the node's log";
}

bool upstream_check_proposal(struct upstream *upstream, struct node_error *error,
                             const struct block_job *job)
{
    if (!job->takes_proposals)
        return true;
    struct rpc_reason reason;
    if (!rpc_propose(upstream->client, &reason, &error->failure, job))
        return error->failure.fault != RPC_REFUSED && error->failure.code == HTTP_TOO_LARGE
                   ? node_error_set(error, NODE_MISCONFIGURED,
                                    "a found block would not reach the node: %s",
                                    error->failure.error.text)
                   : is_unsupported(error);
    /* The job's time keeps the gap, so it is only the node's clock that has yet to. */
    bool is_early = rpc_is_too_soon(&reason) && block_chain_min_gap(&upstream->chain, job->height);
    return !reason.text[0] || is_early ||
           node_error_set(error, NODE_REJECTS,
                          "the node rejected the proposal for height %u: %s; %s", job->height,
                          reason.text, proposal_advice(upstream, reason.text));
}

bool upstream_check_turn(struct upstream *upstream, struct node_error *error,
                         const struct block_id *parent, uint32_t height)
{
    unsigned limit = block_chain_run_limit(&upstream->chain, height);
    if (limit == 0 || height <= limit)
        return true;
    struct rpc_header header = {.parent = *parent};
    for (unsigned i = 0; i < limit; i++) {
        struct block_id id = header.parent;
        if (!rpc_header(upstream->client, &header, &error->failure, &id))
            return node_error_from_call(error);
        if (!header.is_known || !block_chain_owns_version(&upstream->chain, header.version))
            return true;
    }
    return node_error_set(
        error, NODE_PAUSED,
        "paused: the last %u blocks in a row are of our algorithm, the most that the chain allows; "
        "mining resumes after a block of another algorithm",
        limit);
}

struct error upstream_describe_payee(const struct block_job *job)
{
    struct error sentence = {{0}};
    switch (job->payee) {
    case BLOCK_PAYEE_CHECKED:
        error_format(&sentence, "blocks pay %s", job->payee_text);
        break;
    case BLOCK_PAYEE_NODE:
        error_format(&sentence, "the node pays %s; give --coinbase-addr to have that checked",
                     job->payee_text);
        break;
    case BLOCK_PAYEE_SHIELDED:
        error_format(&sentence, "the node pays %s", job->payee_text);
        break;
    case BLOCK_PAYEE_THROWAWAY:
        error_format(&sentence,
                     "no --coinbase-addr on regtest: blocks pay a throwaway script that anyone can "
                     "spend, %s",
                     job->payee_text);
        break;
    }
    return sentence;
}
