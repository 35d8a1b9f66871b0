#include "src/node/session.h"

#include "block/pow_probe.h"
#include "rpc/template.h"
#include "src/util/clock.h"

#include <stdlib.h>
#include <string.h>

bool trouble_from_call(struct trouble *trouble)
{
    const struct rpc_failure *failure = &trouble->failure;
    bool is_behind = rpc_refused_with(failure, RPC_CODE_WARMING_UP) ||
                     rpc_refused_with(failure, RPC_CODE_SYNCING) ||
                     rpc_refused_with(failure, RPC_CODE_NO_PEERS);
    trouble->kind = is_behind ? TROUBLE_BEHIND : TROUBLE_NODE;
    return false;
}

/* For a step that has written its own text. */
static bool blame(struct trouble *trouble, enum trouble_kind kind)
{
    return trouble_set(trouble, kind, "%s", trouble->failure.error.text);
}

bool chain_key_equal(const struct chain_key *a, const struct chain_key *b)
{
    return strcmp(a->coin, b->coin) == 0 && strcmp(a->network, b->network) == 0 &&
           strcmp(a->genesis, b->genesis) == 0;
}

bool session_open(struct session *source, struct error *error, const struct options *options,
                  const struct rpc_endpoint *endpoint)
{
    *source = (struct session){.options = options,
                               .endpoint = endpoint,
                               .client = rpc_open(error, endpoint, options->rpc_timeout)};
    return source->client;
}

bool session_identify(struct session *source, struct trouble *trouble)
{
    const struct options *options = source->options;
    const struct rpc_identity *node = &source->identity;
    if (!rpc_identify(source->client, &source->identity, &trouble->failure))
        return trouble_from_call(trouble);

    if (!node->blocks_missing || source->missing_since == 0)
        source->missing_since = node->blocks_missing ? clock_now() : 0;

    struct block_identity identity = {.subversion = node->subversion,
                                      .genesis = node->genesis,
                                      .network = node->network,
                                      .info_name = node->info_name};
    struct block_choice choice = {.chain = options->chain.name[0] ? options->chain.name : NULL,
                                  .algorithm = options->algo ? options->algo->name : NULL,
                                  .pers = options->pers};
    if (!block_chains_recognise(options->chains, &source->chain, &trouble->failure.error, &identity,
                                &choice))
        return blame(trouble, TROUBLE_FOREIGN);

    struct chain_key *key = &source->key;
    snprintf(key->coin, sizeof key->coin, "%s", source->chain.coin);
    snprintf(key->network, sizeof key->network, "%s", block_network_names[source->chain.network]);
    snprintf(key->genesis, sizeof key->genesis, "%s", node->genesis);
    if (options->chain.network[0] && strcmp(options->chain.network, key->network) != 0)
        return trouble_set(trouble, TROUBLE_FOREIGN,
                           "the node is on the %s network, but --chain asks for %s", key->network,
                           options->chain.network);
    return true;
}

bool session_check_chain(const struct session *source, struct trouble *trouble,
                         const struct chain_key *expected)
{
    const struct chain_key *key = &source->key;
    return chain_key_equal(key, expected) ||
           trouble_set(trouble, TROUBLE_FOREIGN,
                       "refusing a node of another chain: it serves %s %s (genesis %.16s), not %s "
                       "%s (genesis %.16s); check --url",
                       key->coin, key->network, key->genesis, expected->coin, expected->network,
                       expected->genesis);
}

bool session_check_synced(const struct session *source, struct trouble *trouble)
{
    /* Headers whose blocks never come, as of an invalid fork, must not stop mining for good. */
    enum {
        CATCH_UP_MAX = 600
    };
    const struct rpc_identity *node = &source->identity;
    if (!source->chain.check_sync || source->chain.network == BLOCK_REGTEST)
        return true;
    if (node->lag.text[0])
        return trouble_set(
            trouble, TROUBLE_BEHIND,
            "the node is not synced: %s; wait until it is, or for a private chain set "
            "check_sync = no under [chain %s]",
            node->lag.text, source->chain.name);
    return !node->blocks_missing || clock_now() > source->missing_since + CATCH_UP_MAX ||
           trouble_set(
               trouble, TROUBLE_BEHIND,
               "the node is not synced: it has %u blocks still to fetch; wait until it has them",
               node->blocks_missing);
}

/* Only the node can read an address of a chain whose prefixes adit does not know. */
static bool ask_for_payout(struct session *source, struct trouble *trouble, const char *address)
{
    json_t *json = json_string(address);
    char *params = json_dumps(json, JSON_ENCODE_ANY);
    json_decref(json);
    if (!params)
        return trouble_set(trouble, TROUBLE_SETUP, "the payout address is not valid text");
    json_t *reply = rpc_call(source->client, &trouble->failure, "validateaddress", "%s", params);
    free(params);
    if (!reply)
        return trouble_from_call(trouble);
    const char *script = json_is_true(json_object_get(reply, "isvalid"))
                             ? json_string_value(json_object_get(reply, "scriptPubKey"))
                             : NULL;
    bool ok = block_payout_from_script(&source->chain, &source->payout, &trouble->failure.error,
                                       address, script) ||
              blame(trouble, TROUBLE_SETUP);
    json_decref(reply);
    return ok;
}

bool session_check_payout(struct session *source, struct trouble *trouble)
{
    const char *address = source->options->coinbase_addr;
    if (!address)
        return true;
    if (!block_address_known(&source->chain))
        return ask_for_payout(source, trouble, address);
    return block_payout_from_address(&source->chain, &source->payout, &trouble->failure.error,
                                     source->options->chains, address) ||
           blame(trouble, TROUBLE_SETUP);
}

static void explain_refusal(struct session *source, struct trouble *trouble)
{
    const struct rpc_failure *failure = &trouble->failure;
    trouble_from_call(trouble);
    if (rpc_refused_with(failure, RPC_CODE_NO_METHOD) ||
        rpc_refused_with(failure, RPC_CODE_NO_MINER_ADDRESS))
        blame(trouble, TROUBLE_SETUP);
    if (trouble->kind != TROUBLE_NODE || failure->fault != RPC_REFUSED)
        return;
    /* Some nodes give no template while our algorithm has had its turn. */
    struct trouble cause = {.kind = TROUBLE_NODE};
    struct block_id tip;
    if (session_identify(source, &cause) && rpc_tip(source->client, &tip, &cause.failure) &&
        !session_check_turn(source, &cause, &tip, source->identity.height + 1) &&
        cause.kind == TROUBLE_PAUSE)
        *trouble = cause;
}

const struct block_job *session_fetch(struct session *source, struct trouble *trouble)
{
    struct rpc_failure *failure = &trouble->failure;
    trouble->is_about_payee = false;
    json_t *template = rpc_fetch_template(source->client, failure, &source->chain, NULL);
    if (!template) {
        explain_refusal(source, trouble);
        return NULL;
    }
    struct block_job_settings settings = {.chain = &source->chain,
                                          .payout = &source->payout,
                                          .signature = source->options->coinbase_sig};
    const struct block_job *job;
    enum block_job_result result = rpc_template_job(&job, &failure->error, template, &settings);
    json_decref(template);
    trouble->is_about_payee = result == BLOCK_JOB_WRONG_PAYEE;
    if (result != BLOCK_JOB_OK)
        blame(trouble, result == BLOCK_JOB_MALFORMED ? TROUBLE_NODE : TROUBLE_SETUP);
    return job;
}

/* Whether a call failed only because this node does not do such a thing. */
static bool is_unsupported(struct trouble *trouble)
{
    trouble_from_call(trouble);
    return trouble->kind == TROUBLE_NODE && rpc_was_answered(&trouble->failure);
}

/* Templates name an Equihash size even before the fork that brings it. The one sign of the fork is
 * that the node then refuses Bitcoin's header. */
static bool check_fork(struct session *source, struct trouble *trouble, const struct block_job *job)
{
    if (source->chain.layout != BLOCK_LAYOUT_GOLD || !job->takes_proposals)
        return true;
    bool takes_legacy;
    if (!rpc_propose_legacy(source->client, &takes_legacy, &trouble->failure, job))
        return is_unsupported(trouble);
    const char *advice = source->chain.advice;
    return !takes_legacy || trouble_set(trouble, TROUBLE_SETUP,
                                        "block %u comes before the chain's fork to Equihash; %s",
                                        job->height, advice[0] ? advice : "let it sync");
}

bool session_check_work(struct session *source, struct error *remark, struct trouble *trouble,
                        const struct block_job *job)
{
    char params[80];
    snprintf(params, sizeof params, "\"%s\",false", block_display(job->parent.bytes).text);
    json_t *hex = rpc_call_for_text(source->client, &trouble->failure, "getblockheader", params);
    if (!hex) {
        error_format(remark, "the node does not give the tip's header");
        return is_unsupported(trouble);
    }
    error_format(remark, "the tip verifies as %s", job->pow.algorithm->name);
    enum block_tip_verdict verdict =
        block_tip_check(&source->chain, remark, &job->pow, job->height - 1, json_string_value(hex));
    json_decref(hex);
    if (verdict == BLOCK_TIP_BEFORE_FORK)
        return check_fork(source, trouble, job);
    return verdict != BLOCK_TIP_FAIL || trouble_set(trouble, TROUBLE_SETUP, "%s", remark->text);
}

bool session_check_proposal(struct session *source, struct trouble *trouble,
                            const struct block_job *job)
{
    if (!job->takes_proposals)
        return true;
    struct rpc_reason reason;
    if (!rpc_propose(source->client, &reason, &trouble->failure, job))
        return is_unsupported(trouble);
    const char *advice = source->chain.advice;
    return !reason.text[0] ||
           trouble_set(trouble, TROUBLE_REJECTED,
                       "the node rejected the proposal for height %u: %s; %s", job->height,
                       reason.text, advice[0] ? advice : "check --chain, and see the node's log");
}

bool session_check_turn(struct session *source, struct trouble *trouble,
                        const struct block_id *parent, uint32_t height)
{
    unsigned limit = block_chain_run_limit(&source->chain, height);
    if (limit == 0 || height <= limit)
        return true;
    struct rpc_header header = {.parent = *parent};
    for (unsigned i = 0; i < limit; i++) {
        struct block_id id = header.parent;
        if (!rpc_header(source->client, &header, &trouble->failure, &id))
            return trouble_from_call(trouble);
        if (!header.is_known || !block_chain_owns_version(&source->chain, header.version))
            return true;
    }
    return trouble_set(
        trouble, TROUBLE_PAUSE,
        "paused: the last %u blocks in a row are of our algorithm, the most that the chain allows; "
        "mining resumes after a block of another algorithm",
        limit);
}

struct error session_describe_payee(const struct block_job *job)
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
