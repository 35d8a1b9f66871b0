#include "src/node/poller.h"

#include "src/node/failover.h"
#include "src/node/retry.h"
#include "src/submit/queue.h"
#include "src/submit/replay.h"
#include "src/util/clock.h"
#include "src/util/log.h"
#include "src/util/thread.h"

#include <stdlib.h>
#include <string.h>

static const double POLL_INTERVAL = 0.1;
static const double IDENTITY_AGE = 1; /* seconds that a node is trusted to stay who it is */

struct poller {
    const struct miner *run;
    size_t node;
    struct session source;
    struct rpc_notify *watch;
    struct retry retry;

    const struct block_job *job; /* the last that was offered */
    uint64_t epoch;              /* of that offer */
    double refresh_due;
    double identified;         /* when; 0 if the node must be identified before it is believed */
    unsigned long connections; /* the client's count at that time */
    bool is_vetted;            /* the node took a proposal with the job's proof of work */
    bool must_subscribe;
    char zmq[RPC_URL_MAX]; /* the publisher subscribed to */
    struct error payee;    /* as last logged */
};

static const char *url(const struct poller *poller)
{
    return poller->source.endpoint->url;
}

static bool is_generating(const struct poller *poller)
{
    return poller->run->options->command == OPTIONS_GENERATE;
}

static bool identify(struct poller *poller, struct trouble *trouble)
{
    const struct miner *run = poller->run;
    struct session *source = &poller->source;
    if (!session_identify(source, trouble))
        return false;
    poller->retry.has_answered = true;
    if (failover_adopt(run->failover, poller->node, source)) {
        log_info("%s is a %s node on the %s network, at height %u", url(poller),
                 source->chain.title, source->key.network, source->identity.height);
        replay_journal(run, &source->key);
    }
    if (!session_check_chain(source, trouble, &failover_chain(run->failover)->key) ||
        !session_check_payout(source, trouble))
        return false;
    poller->must_subscribe |= poller->connections != rpc_connections(source->client);
    poller->connections = rpc_connections(source->client);
    poller->identified = clock_now();
    return true;
}

/* Whether a job can be taken to come from the node that gave the last, without asking who that is:
 * it came on the same connection, and carries on the same chain. */
static bool is_continuous(struct poller *poller, const struct block_job *job, uint64_t epoch)
{
    const struct block_job *last = poller->job;
    if (!last || poller->connections != rpc_connections(poller->source.client))
        return false;
    bool is_recent = clock_now() < poller->identified + IDENTITY_AGE;
    if (block_id_equal(&job->parent, &last->parent))
        return is_recent;
    if (job->height != last->height + 1)
        return false;
    if (epoch != poller->epoch)
        return is_recent; /* a block of ours, as a rule */
    struct rpc_header tip;
    struct rpc_failure failure;
    return rpc_header(poller->source.client, &tip, &failure, &job->parent) &&
           block_id_equal(&tip.parent, &last->parent);
}

/* Nothing is hashed for a node until it has approved a block of this kind. */
static bool vet(struct poller *poller, struct trouble *trouble, const struct block_job *job)
{
    struct error remark;
    if (!session_check_work(&poller->source, &remark, trouble, job) ||
        !session_check_proposal(&poller->source, trouble, job))
        return false;
    log_debug("%s: %s", url(poller), remark.text);
    poller->is_vetted = true;
    return true;
}

static void announce(struct poller *poller, const struct block_job *job, bool is_news)
{
    struct error payee = session_describe_payee(job);
    if (strcmp(payee.text, poller->payee.text) != 0) {
        log_write(job->payee == BLOCK_PAYEE_SHIELDED ? LOG_LEVEL_WARN : LOG_LEVEL_INFO, "%s: %s",
                  url(poller), payee.text);
        if (job->node_coinbase && poller->run->options->coinbase_sig && !poller->payee.text[0])
            log_warn("%s builds the coinbase, so --coinbase-sig is not used", url(poller));
        poller->payee = payee;
    }
    log_write(is_news && !is_generating(poller) ? LOG_LEVEL_INFO : LOG_LEVEL_DEBUG,
              "work for height %u on %s: %s, %zu transactions, %s", job->height,
              block_display(job->parent.bytes).text, job->pow.algorithm->name,
              job->transaction_count, block_chain_amount(&poller->source.chain, job->reward).text);
}

static void subscribe(struct poller *poller)
{
    char announced[RPC_URL_MAX];
    const char *address = poller->node == 0 ? poller->run->options->zmq : NULL;
    if (!address && rpc_notify_announced(poller->source.client, announced, poller->source.endpoint))
        address = announced;
    poller->must_subscribe = false;
    if (!address || strcmp(address, poller->zmq) == 0)
        return;
    snprintf(poller->zmq, sizeof poller->zmq, "%s", address);
    struct error error;
    if (rpc_notify_subscribe(poller->watch, &error, address))
        log_info("%s: listening for new blocks by ZMQ at %s", url(poller), address);
    else
        log_warn("%s; polling alone", error.text);
}

static bool offer(struct poller *poller, struct trouble *trouble, const struct block_job *job,
                  uint64_t epoch)
{
    const struct miner *run = poller->run;
    struct session *source = &poller->source;
    const struct block_job *last = poller->job;
    bool is_new_tip = !last || !block_id_equal(&job->parent, &last->parent);
    bool was_vetted = poller->is_vetted && last && block_pow_equal(&job->pow, &last->pow);
    if (!session_check_synced(source, trouble) || (!was_vetted && !vet(poller, trouble, job)) ||
        !session_check_turn(source, trouble, &job->parent, job->height))
        return false;

    if (!last)
        announce(poller, job, true); /* whom it pays comes before any hashing */
    queue_note_tip(run->queue, poller->node, &job->parent);
    failover_report_job(run->failover, poller->node, source);
    bool is_in_use = dispatch_offer(run->dispatch, poller->node, job, epoch);
    if (last)
        announce(poller, job, is_new_tip && is_in_use);
    poller->job = block_job_hold(job);
    poller->epoch = epoch;
    block_job_release(last);
    poller->refresh_due =
        clock_now() + fmin(run->options->refresh, job->expires ? job->expires / 2.0 : CLOCK_NEVER);

    /* These wait until the devices have their work. A rule may change at any height, and it is
     * better learnt from a proposal than from a found block. */
    if (poller->must_subscribe)
        subscribe(poller);
    return !was_vetted || !is_new_tip || source->chain.network == BLOCK_REGTEST ||
           session_check_proposal(source, trouble, job);
}

static bool stale_template(struct trouble *trouble)
{
    return trouble_set(
        trouble, TROUBLE_NODE,
        "the node's template is not built on its tip; if that lasts, restart the node");
}

/* A node that has just been in trouble may be serving an old template. */
static bool is_on_tip(struct poller *poller, struct trouble *trouble, const struct block_job *job)
{
    struct block_id tip;
    if (!rpc_tip(poller->source.client, &tip, &trouble->failure))
        return trouble_from_call(trouble);
    return block_id_equal(&tip, &job->parent) || stale_template(trouble);
}

static bool refresh(struct poller *poller, struct trouble *trouble)
{
    uint64_t epoch = dispatch_epoch(poller->run->dispatch);
    bool is_stranger = poller->identified == 0;
    if (is_stranger && !identify(poller, trouble))
        return false;
    const struct block_job *job = session_fetch(&poller->source, trouble);
    if (!job) {
        /* Another chain's node may refuse in any way at all, and should be named for what it is. */
        struct trouble cause;
        if (!is_stranger && rpc_was_answered(&trouble->failure) && !identify(poller, &cause) &&
            cause.kind == TROUBLE_FOREIGN)
            *trouble = cause;
        return false;
    }
    bool ok = (is_stranger || is_continuous(poller, job, epoch) || identify(poller, trouble)) &&
              (!poller->retry.failures || is_on_tip(poller, trouble, job)) &&
              offer(poller, trouble, job, epoch);
    block_job_release(job);
    return ok;
}

/* One poll. `has_news` skips straight to the template, which names the tip too. */
static bool step(struct poller *poller, struct trouble *trouble, bool has_news)
{
    if (has_news || !poller->job || poller->identified == 0 || clock_now() >= poller->refresh_due)
        return refresh(poller, trouble);

    struct block_id tip;
    if (!rpc_tip(poller->source.client, &tip, &trouble->failure))
        return trouble_from_call(trouble);
    if (block_id_equal(&tip, &poller->job->parent)) {
        dispatch_confirm(poller->run->dispatch, poller->node);
        return true;
    }
    struct block_id old = poller->job->parent;
    if (refresh(poller, trouble) &&
        (!block_id_equal(&old, &poller->job->parent) || stale_template(trouble)))
        return true;
    dispatch_withdraw(poller->run->dispatch, poller->node);
    return false;
}

static void bear(struct poller *poller, const struct trouble *trouble)
{
    const struct miner *run = poller->run;
    const struct rpc_failure *failure = &trouble->failure;
    /* A node that is merely out of reach has said nothing against its last job. */
    bool is_silent = !rpc_was_answered(failure) || rpc_refused_with(failure, RPC_CODE_WARMING_UP);
    if (is_silent)
        dispatch_doubt(run->dispatch, poller->node);
    else
        dispatch_withdraw(run->dispatch, poller->node);
    poller->identified = 0;
    poller->is_vetted &= is_silent || trouble->kind == TROUBLE_PAUSE;

    double now = clock_now();
    bool is_news = retry_note_trouble(&poller->retry, trouble, now);
    enum exit_code own = retry_judge(&poller->retry, trouble, is_generating(poller),
                                     failover_has_started(run->failover), now);
    enum log_level level = trouble->kind == TROUBLE_PAUSE ? LOG_LEVEL_INFO : LOG_LEVEL_WARN;
    log_write(!is_news ? LOG_LEVEL_DEBUG
              : own    ? LOG_LEVEL_ERROR
                       : level,
              "%s: %s", url(poller), failure->error.text);
    enum exit_code code = failover_report_trouble(run->failover, poller->node, trouble, own);
    if (code != EXIT_DONE) {
        if (!is_news)
            log_error("giving up: no node is usable");
        miner_end(run, code);
    }
}

static void *run_poller(void *argument)
{
    struct poller *poller = argument;
    bool has_news = false;
    while (!dispatch_is_closed(poller->run->dispatch)) {
        double start = clock_now();
        struct trouble trouble;
        double pause;
        if (step(poller, &trouble, has_news)) {
            if (retry_note_success(&poller->retry))
                log_info("%s: the node gives work again", url(poller));
            pause = fmin(start + POLL_INTERVAL, poller->refresh_due) - clock_now();
        } else {
            bear(poller, &trouble);
            pause = clock_backoff(poller->retry.failures);
        }
        has_news = rpc_notify_wait(poller->watch, pause);
    }
    return NULL;
}

bool poller_start(struct error *error, const struct miner *run, size_t node)
{
    struct poller *poller = calloc(1, sizeof *poller);
    if (!poller)
        return error_set(error, "out of memory");
    poller->run = run;
    poller->node = node;
    poller->watch = dispatch_watch(run->dispatch, node);
    if (session_open(&poller->source, error, run->options, &run->nodes.endpoints[node]) &&
        thread_start(error, "poller", run_poller, poller))
        return true;
    rpc_close(poller->source.client);
    free(poller);
    return false;
}
