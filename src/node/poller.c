#include "src/node/poller.h"

#include "rpc/block_info.h"
#include "src/node/forks.h"
#include "src/node/longpoll.h"
#include "src/node/retry.h"
#include "src/util/clock.h"
#include "src/util/thread.h"

#include <stdlib.h>
#include <string.h>

static const double POLL_INTERVAL = 0.1;
static const double IDENTITY_AGE = 1; /* seconds that a node is trusted to stay who it is */

struct poller {
    struct miner *miner;
    struct nodes *nodes;
    size_t node;
    const struct job_source *source;
    struct upstream upstream;
    struct rpc_client *second; /* for the tip, while the upstream's connection is busy */
    struct longpoll *longpoll; /* or NULL */
    struct retry retry;
    struct forks forks;

    const struct block_job *job; /* the last that was reported */
    struct chain_tip tip;        /* likewise */
    double refresh_due;
    double identified;         /* when; 0 if the node must be identified before it is believed */
    unsigned long connections; /* the client's count at that time */
    bool is_proven;            /* the node took a proposal with the job's proof of work */
    bool may_submit;           /* as asked since the node was last out of reach */
    bool must_subscribe;
    bool has_asked_unit;
    char zmq[RPC_URL_MAX]; /* the publisher subscribed to */
    struct error payee;    /* as last logged */
    bool has_warned;       /* that the node's work is doubtful, or passed over */

    /* While a template or a proposal is slow, the tip is polled on a second connection. */
    bool is_watching;
    bool knows_tip;
    struct block_id watched_tip;
    bool is_overtaken; /* by a new tip or a long poll, so that the call was abandoned */
};

static const char *url(const struct poller *poller)
{
    return poller->upstream.endpoint->url;
}

static bool keep_waiting(void *context)
{
    struct poller *poller = context;
    struct block_id tip;
    struct rpc_failure failure;
    if (!poller->is_watching || !rpc_tip(poller->second, &tip, &failure))
        return true;
    nodes_confirm(poller->nodes, poller->node, &tip);
    poller->is_overtaken = (poller->knows_tip && !block_id_equal(&tip, &poller->watched_tip)) ||
                           longpoll_has_template(poller->longpoll);
    poller->is_watching = !poller->is_overtaken;
    poller->knows_tip = true;
    poller->watched_tip = tip;
    return !poller->is_overtaken;
}

/* `tip` is the one that the coming call is about, or NULL if that is not known. */
static void start_watching(struct poller *poller, const struct block_id *tip)
{
    poller->is_watching = true;
    poller->knows_tip = tip;
    if (tip)
        poller->watched_tip = *tip;
}

static void stop_watching(struct poller *poller)
{
    poller->is_watching = false;
    rpc_hang_up(poller->second);
}

/* The title of an unlisted chain has its own. */
static const char *article(const char *title)
{
    if (strncmp(title, "an ", strlen("an ")) == 0)
        return "";
    return strspn(title, "AEIOU") ? "an " : "a ";
}

static bool identify(struct poller *poller, struct node_error *error)
{
    struct upstream *upstream = &poller->upstream;
    double asked = clock_now();
    if (!upstream_identify(upstream, error))
        return false;
    poller->retry.has_answered = true;
    if (nodes_adopt(poller->nodes, poller->node, upstream))
        log_info("%s is %s%s node on the %s network, at height %u", url(poller),
                 article(upstream->chain.title), upstream->chain.title, upstream->key.network,
                 upstream->identity.tip.height);
    if (!upstream_check_chain(upstream, error, &nodes_chain(poller->nodes)->key))
        return false;
    poller->tip = upstream->identity.tip;
    nodes_report_tip(poller->nodes, poller->node, &poller->tip, asked);
    if (!upstream_check_payout(upstream, error))
        return false;
    if (poller->connections != rpc_connections(upstream->client)) {
        poller->must_subscribe = true;
        poller->may_submit = false;
    }
    poller->connections = rpc_connections(upstream->client);
    poller->identified = clock_now();
    return true;
}

/* Whether a job can be taken to come from the node that gave the last, without asking who that is:
 * it came on the same connection, and carries on the same chain. */
static bool is_continuous(struct poller *poller, const struct block_job *job)
{
    const struct block_job *last = poller->job;
    if (!last || poller->connections != rpc_connections(poller->upstream.client))
        return false;
    bool is_recent = clock_now() < poller->identified + IDENTITY_AGE;
    if (block_id_equal(&job->parent, &last->parent))
        return is_recent;
    if (job->height != last->height + 1 || poller->upstream.identity.blocks_missing)
        return false;
    if (nodes_is_own_tip(poller->nodes, poller->node, &job->parent))
        return is_recent;
    struct rpc_header tip;
    struct rpc_failure failure;
    return rpc_header(poller->upstream.client, &tip, &failure, &job->parent) &&
           block_id_equal(&tip.parent, &last->parent);
}

/* Only several nodes need the chain's work, to be compared by it. */
static bool learn_tip(struct poller *poller, struct node_error *error, const struct block_job *job)
{
    struct rpc_header header = {0};
    if (block_id_equal(&poller->tip.id, &job->parent))
        return true;
    if (nodes_count(poller->nodes) > 1 &&
        !rpc_header(poller->upstream.client, &header, &error->failure, &job->parent))
        return node_error_from_call(error);
    poller->tip = (struct chain_tip){job->parent, job->height - 1, header.work};
    sync_note_height(&poller->upstream.progress, poller->tip.height, clock_now());
    return true;
}

/* A node may have stalled long before this run began. */
static void learn_tip_age(struct poller *poller, const struct block_job *job)
{
    struct rpc_header tip;
    struct rpc_failure failure;
    if (!poller->job && poller->upstream.chain.network == BLOCK_MAIN && job->height > 1 &&
        rpc_header(poller->upstream.client, &tip, &failure, &job->parent) && tip.time)
        sync_note_age(&poller->upstream.progress, (double)job->time - tip.time, clock_now());
}

/* Nothing is hashed for a node until it has approved a block of this kind. */
static bool prove(struct poller *poller, struct node_error *error, const struct block_job *job)
{
    struct error remark;
    if (!upstream_check_work(&poller->upstream, &remark, error, job) ||
        !upstream_check_proposal(&poller->upstream, error, job))
        return false;
    log_debug("%s: %s", url(poller), remark.text);
    poller->is_proven = true;
    return true;
}

/* Nor for one that would not take the block. A short run on regtest learns that from its first. */
static bool check_submission(struct poller *poller, struct node_error *error)
{
    struct upstream *upstream = &poller->upstream;
    if (!poller->miner->policy->is_service && upstream->chain.network == BLOCK_REGTEST)
        return true;
    poller->may_submit = poller->may_submit || rpc_may_submit(upstream->client, &error->failure) ||
                         node_error_from_call(error);
    return poller->may_submit;
}

/* Unless its payee could be checked, a node that builds the coinbase pays whom it likes. */
static bool check_payee(struct poller *poller, struct node_error *error,
                        const struct block_job *job)
{
    return job->payee == BLOCK_PAYEE_CHECKED || !job->node_coinbase ||
           nodes_check_payee(poller->nodes, &error->failure.error, poller->node, job) ||
           node_error_set(error, NODE_MISCONFIGURED, "%s", error->failure.error.text);
}

static void announce(struct poller *poller, const struct block_job *job, bool is_news)
{
    struct error payee = upstream_describe_payee(job);
    if (strcmp(payee.text, poller->payee.text) != 0) {
        log_write(job->payee == BLOCK_PAYEE_SHIELDED ? LOG_LEVEL_WARN : LOG_LEVEL_INFO, "%s: %s",
                  url(poller), payee.text);
        if (job->node_coinbase && poller->miner->options->coinbase_sig && !poller->payee.text[0])
            log_warn("%s builds the coinbase, so --coinbase-sig is not used", url(poller));
        poller->payee = payee;
    }
    log_write(miner_log_level(poller->miner, is_news ? LOG_LEVEL_INFO : LOG_LEVEL_DEBUG),
              "work for height %u on %s: %s, %zu transactions, %s", job->height,
              block_display(job->parent.bytes).text, job->pow.algorithm->name,
              job->transaction_count,
              block_chain_amount(&poller->upstream.chain, job->reward).text);
}

static void subscribe(struct poller *poller)
{
    char announced[RPC_URL_MAX];
    struct upstream *upstream = &poller->upstream;
    const char *address = poller->node == 0 ? poller->miner->options->zmq : NULL;
    if (!address && rpc_notify_announced(upstream->client, announced, upstream->endpoint))
        address = announced;
    poller->must_subscribe = false;
    if (!address || strcmp(address, poller->zmq) == 0)
        return;
    snprintf(poller->zmq, sizeof poller->zmq, "%s", address);
    struct error error;
    if (rpc_notify_subscribe(nodes_notify(poller->nodes, poller->node), &error, address))
        log_info("%s: listening for new blocks by ZMQ at %s", url(poller), address);
    else
        log_warn("%s; polling alone", error.text);
}

/* For the status, which shows difficulty as the node counts it. It can do without. */
static void ask_unit(struct poller *poller, const struct block_id *tip)
{
    struct rpc_block_info info;
    struct rpc_failure failure;
    start_watching(poller, tip);
    if (rpc_block_info(poller->upstream.client, &info, &failure, tip) && info.unit_work > 0)
        nodes_report_unit_work(poller->nodes, info.unit_work);
    stop_watching(poller);
    poller->has_asked_unit = !poller->is_overtaken;
}

static bool report(struct poller *poller, struct node_error *error, const struct block_job *block,
                   double asked)
{
    struct upstream *upstream = &poller->upstream;
    const struct block_job *last = poller->job;
    bool is_new_tip = !last || !block_id_equal(&block->parent, &last->parent);
    bool was_proven = poller->is_proven && last && block_pow_equal(&block->pow, &last->pow);
    struct error doubt;
    learn_tip_age(poller, block);
    if (!learn_tip(poller, error, block) || !upstream_check_synced(upstream, &doubt, error) ||
        !check_payee(poller, error, block) ||
        !upstream_check_turn(upstream, error, &block->parent, block->height) ||
        (!was_proven && !prove(poller, error, block)) || !check_submission(poller, error))
        return false;
    struct job *job = job_new(block, poller->source, poller->node);
    if (!job)
        return node_error_set(error, NODE_FAILING, "out of memory");

    if (!last)
        announce(poller, block, true); /* whom it pays comes before any hashing */
    bool is_in_use = nodes_report_job(poller->nodes, job, &poller->tip,
                                      upstream->identity.subversion, doubt.text, asked);
    job_release(job);
    if (last)
        announce(poller, block, is_new_tip && is_in_use);
    poller->job = block_job_hold(block);
    block_job_release(last);
    poller->refresh_due = clock_now() + fmin(poller->miner->options->refresh,
                                             block->expires ? block->expires / 2.0 : CLOCK_NEVER);

    /* These wait until the devices have their work. A rule may change at any height, and it is
     * better learnt from a proposal than from a found block. */
    if (poller->must_subscribe)
        subscribe(poller);
    if (!poller->has_asked_unit && poller->miner->policy->is_service)
        ask_unit(poller, &block->parent);
    if (poller->is_overtaken || !was_proven || !is_new_tip ||
        upstream->chain.network == BLOCK_REGTEST)
        return true;
    start_watching(poller, &block->parent);
    bool ok = upstream_check_proposal(upstream, error, block);
    stop_watching(poller);
    return ok;
}

static bool stale_template(struct node_error *error)
{
    return node_error_set(
        error, NODE_FAILING,
        "the node's template is not built on its tip; if that lasts, restart the node");
}

static bool ask_tip(struct poller *poller, struct block_id *tip, struct node_error *error)
{
    return rpc_tip(poller->upstream.client, tip, &error->failure) || node_error_from_call(error);
}

/* A node that has just been failing may be serving an old template. */
static bool is_on_tip(struct poller *poller, struct node_error *error, const struct block_job *job)
{
    struct block_id tip;
    return ask_tip(poller, &tip, error) &&
           (block_id_equal(&tip, &job->parent) || stale_template(error));
}

/* The template that a long poll brought, if that is still on the tip; else a new one. */
static json_t *fetch(struct poller *poller, struct node_error *error, const struct block_id *tip)
{
    json_t *template = longpoll_take(poller->longpoll);
    struct block_id parent;
    struct block_id best;
    if (block_display_parse(parent.bytes,
                            json_string_value(json_object_get(template, "previousblockhash"))) &&
        ask_tip(poller, &best, error) && block_id_equal(&parent, &best))
        return template;
    json_decref(template);
    start_watching(poller, tip);
    template = upstream_fetch(&poller->upstream, error);
    stop_watching(poller);
    return template;
}

static const struct block_job *make_job(struct poller *poller, struct node_error *error,
                                        const struct block_id *tip)
{
    const struct policy *policy = poller->miner->policy;
    json_t *template = fetch(poller, error, tip);
    const struct block_job *job = NULL;
    if (template && (!policy->edit_template ||
                     policy->edit_template(poller->miner, error, &poller->upstream, template)))
        job = upstream_build(&poller->upstream, error, template);
    json_decref(template);
    return job;
}

/* `tip` is the node's as last seen, or NULL. */
static bool refresh(struct poller *poller, struct node_error *error, const struct block_id *tip)
{
    bool is_stranger = poller->identified == 0;
    if (is_stranger && !identify(poller, error))
        return false;
    double asked = clock_now();
    const struct block_job *job = make_job(poller, error, is_stranger ? NULL : tip);
    if (!job) {
        /* Another chain's node may refuse in any way at all, and should be named for what it is. */
        struct node_error cause;
        if (!is_stranger && rpc_was_answered(&error->failure) && !identify(poller, &cause) &&
            cause.kind == NODE_FOREIGN)
            *error = cause;
        return false;
    }
    bool ok = (is_stranger || is_continuous(poller, job) || identify(poller, error)) &&
              (!poller->retry.failures || is_on_tip(poller, error, job)) &&
              report(poller, error, job, asked);
    block_job_release(job);
    return ok;
}

/* One poll. `has_news` skips straight to the template, which names the tip too. */
static bool step(struct poller *poller, struct node_error *error, bool has_news)
{
    if (has_news || !poller->job || poller->identified == 0)
        return refresh(poller, error, NULL);

    struct block_id old = poller->job->parent;
    struct block_id tip;
    if (!ask_tip(poller, &tip, error))
        return false;
    if (block_id_equal(&tip, &old))
        return (nodes_confirm(poller->nodes, poller->node, &tip) &&
                clock_now() < poller->refresh_due) ||
               refresh(poller, error, &tip);
    if (refresh(poller, error, &tip) &&
        (!block_id_equal(&old, &poller->job->parent) || stale_template(error)))
        return true;
    nodes_confirm(poller->nodes, poller->node, &tip); /* which withdraws the old job */
    return false;
}

static void handle_error(struct poller *poller, const struct node_error *error)
{
    poller->identified = 0;
    poller->forks.checked_tip = (struct block_id){{0}};
    poller->is_proven &= node_error_is_silence(error) || error->kind == NODE_PAUSED;

    double now = clock_now();
    bool is_news = retry_note_error(&poller->retry, error, now);
    enum exit_code own = retry_judge(&poller->retry, error, poller->miner->policy->give_up_after,
                                     nodes_have_started(poller->nodes), now);
    enum exit_code code = nodes_report_error(poller->nodes, poller->node, error, own);
    enum log_level level = error->kind == NODE_PAUSED ? LOG_LEVEL_INFO : LOG_LEVEL_WARN;
    if (own != EXIT_DONE)
        level = LOG_LEVEL_ERROR;
    log_write(is_news ? level : LOG_LEVEL_DEBUG, "%s: %s", url(poller), error->failure.error.text);
    if (code != EXIT_DONE) {
        if (!is_news)
            log_error("giving up: no node is usable");
        jobs_end(poller->miner->jobs, code);
    }
}

static void handle_success(struct poller *poller)
{
    if (retry_note_success(&poller->retry))
        log_info("%s: the node gives work again", url(poller));
    struct nodes_status status;
    nodes_describe(poller->nodes, &status);
    const char *doubt = status.nodes[poller->node].error;
    if (doubt[0] && !poller->has_warned)
        log_warn("%s: %s", url(poller), doubt);
    poller->has_warned = doubt[0];
}

static void check_forks(struct poller *poller)
{
    if (poller->identified == 0)
        return;
    start_watching(poller, &poller->tip.id);
    forks_check(&poller->forks, poller->nodes, poller->node, poller->upstream.client,
                &poller->tip.id);
    stop_watching(poller);
}

static void *run(void *argument)
{
    struct poller *poller = argument;
    bool has_news = false;
    while (!jobs_have_ended(poller->miner->jobs)) {
        double start = clock_now();
        struct node_error error;
        poller->is_overtaken = false;
        bool ok = step(poller, &error, has_news);
        if (!poller->is_overtaken && (ok || rpc_was_answered(&error.failure)))
            check_forks(poller);
        has_news = poller->is_overtaken;
        if (has_news)
            continue;
        if (ok)
            handle_success(poller);
        else
            handle_error(poller, &error);
        double pause = ok ? fmin(start + POLL_INTERVAL, poller->refresh_due) - clock_now()
                          : clock_backoff(poller->retry.failures);
        has_news = rpc_notify_wait(nodes_notify(poller->nodes, poller->node), pause);
        if (poller->miner->policy->before_poll)
            poller->miner->policy->before_poll(poller->miner);
    }
    return NULL;
}

bool poller_start(struct error *error, struct miner *miner, size_t node,
                  const struct job_source *source)
{
    static struct poller pollers[OPTIONS_URLS_MAX];
    struct poller *poller = &pollers[node];
    const struct options *options = miner->options;
    const struct rpc_endpoint *endpoint = nodes_endpoint(miner->nodes, node);
    *poller =
        (struct poller){.miner = miner, .nodes = miner->nodes, .node = node, .source = source};
    if (!upstream_open(&poller->upstream, error, options, endpoint) ||
        !(poller->second = rpc_open(error, endpoint, options->rpc_timeout)) ||
        (options->longpoll && !(poller->longpoll = longpoll_start(error, miner->nodes, node))))
        return false;
    rpc_on_wait(poller->upstream.client, keep_waiting, poller);
    return thread_start(error, "poller", run, poller);
}
