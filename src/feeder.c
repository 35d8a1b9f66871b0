#include "src/feeder.h"

#include "src/clock.h"
#include "src/ledger.h"
#include "src/log.h"
#include "src/patience.h"
#include "src/replay.h"
#include "src/roster.h"
#include "src/thread.h"

#include <stdlib.h>
#include <string.h>

static const double POLL_INTERVAL = 0.1;
static const double IDENTITY_AGE = 1; /* seconds that a node is trusted to stay who it is */

struct feeder {
    const struct run *run;
    size_t node;
    struct source source;
    struct rpc_watch *watch;
    struct patience patience;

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

static const char *url(const struct feeder *feeder)
{
    return feeder->source.endpoint->url;
}

static bool is_generating(const struct feeder *feeder)
{
    return feeder->run->options->command == OPTIONS_GENERATE;
}

static bool identify(struct feeder *feeder, struct trouble *trouble)
{
    const struct run *run = feeder->run;
    struct source *source = &feeder->source;
    if (!source_identify(source, trouble))
        return false;
    feeder->patience.has_answered = true;
    if (roster_adopt(run->roster, feeder->node, source)) {
        log_info("%s is a %s node on the %s network, at height %u", url(feeder),
                 source->chain.title, source->key.network, source->identity.height);
        replay_journal(run, &source->key);
    }
    if (!source_check_chain(source, trouble, &roster_chain(run->roster)->key) ||
        !source_check_payout(source, trouble))
        return false;
    feeder->must_subscribe |= feeder->connections != rpc_connections(source->client);
    feeder->connections = rpc_connections(source->client);
    feeder->identified = clock_now();
    return true;
}

/* Whether a job can be taken to come from the node that gave the last, without asking who that is:
 * it came on the same connection, and carries on the same chain. */
static bool is_continuous(struct feeder *feeder, const struct block_job *job, uint64_t epoch)
{
    const struct block_job *last = feeder->job;
    if (!last || feeder->connections != rpc_connections(feeder->source.client))
        return false;
    bool is_recent = clock_now() < feeder->identified + IDENTITY_AGE;
    if (block_id_equal(&job->parent, &last->parent))
        return is_recent;
    if (job->height != last->height + 1)
        return false;
    if (epoch != feeder->epoch)
        return is_recent; /* a block of ours, as a rule */
    struct rpc_header tip;
    struct rpc_failure failure;
    return rpc_header(feeder->source.client, &tip, &failure, &job->parent) &&
           block_id_equal(&tip.parent, &last->parent);
}

/* Nothing is hashed for a node until it has approved a block of this kind. */
static bool vet(struct feeder *feeder, struct trouble *trouble, const struct block_job *job)
{
    struct error remark;
    if (!source_check_work(&feeder->source, &remark, trouble, job) ||
        !source_check_proposal(&feeder->source, trouble, job))
        return false;
    log_debug("%s: %s", url(feeder), remark.text);
    feeder->is_vetted = true;
    return true;
}

static void announce(struct feeder *feeder, const struct block_job *job, bool is_news)
{
    struct error payee = source_describe_payee(job);
    if (strcmp(payee.text, feeder->payee.text) != 0) {
        log_write(job->payee == BLOCK_PAYEE_SHIELDED ? LOG_LEVEL_WARN : LOG_LEVEL_INFO, "%s: %s",
                  url(feeder), payee.text);
        if (job->node_coinbase && feeder->run->options->coinbase_sig && !feeder->payee.text[0])
            log_warn("%s builds the coinbase, so --coinbase-sig is not used", url(feeder));
        feeder->payee = payee;
    }
    log_write(is_news && !is_generating(feeder) ? LOG_LEVEL_INFO : LOG_LEVEL_DEBUG,
              "work for height %u on %s: %s, %zu transactions, %s", job->height,
              block_display(job->parent.bytes).text, job->pow.algorithm->name,
              job->transaction_count, block_chain_amount(&feeder->source.chain, job->reward).text);
}

static void subscribe(struct feeder *feeder)
{
    char announced[RPC_URL_MAX];
    const char *address = feeder->node == 0 ? feeder->run->options->zmq : NULL;
    if (!address && rpc_watch_announced(feeder->source.client, announced, feeder->source.endpoint))
        address = announced;
    feeder->must_subscribe = false;
    if (!address || strcmp(address, feeder->zmq) == 0)
        return;
    snprintf(feeder->zmq, sizeof feeder->zmq, "%s", address);
    struct error error;
    if (rpc_watch_subscribe(feeder->watch, &error, address))
        log_info("%s: listening for new blocks by ZMQ at %s", url(feeder), address);
    else
        log_warn("%s; polling alone", error.text);
}

static bool offer(struct feeder *feeder, struct trouble *trouble, const struct block_job *job,
                  uint64_t epoch)
{
    const struct run *run = feeder->run;
    struct source *source = &feeder->source;
    const struct block_job *last = feeder->job;
    bool is_new_tip = !last || !block_id_equal(&job->parent, &last->parent);
    bool was_vetted = feeder->is_vetted && last && block_pow_equal(&job->pow, &last->pow);
    if (!source_check_synced(source, trouble) || (!was_vetted && !vet(feeder, trouble, job)) ||
        !source_check_turn(source, trouble, &job->parent, job->height))
        return false;

    if (!last)
        announce(feeder, job, true); /* whom it pays comes before any hashing */
    ledger_note_tip(run->ledger, feeder->node, &job->parent);
    roster_report_job(run->roster, feeder->node, source);
    bool is_in_use = dispatch_offer(run->dispatch, feeder->node, job, epoch);
    if (last)
        announce(feeder, job, is_new_tip && is_in_use);
    feeder->job = block_job_hold(job);
    feeder->epoch = epoch;
    block_job_release(last);
    feeder->refresh_due =
        clock_now() + fmin(run->options->refresh, job->expires ? job->expires / 2.0 : CLOCK_NEVER);

    /* These wait until the devices have their work. A rule may change at any height, and it is
     * better learnt from a proposal than from a found block. */
    if (feeder->must_subscribe)
        subscribe(feeder);
    return !was_vetted || !is_new_tip || source->chain.network == BLOCK_REGTEST ||
           source_check_proposal(source, trouble, job);
}

static bool stale_template(struct trouble *trouble)
{
    return trouble_set(
        trouble, TROUBLE_NODE,
        "the node's template is not built on its tip; if that lasts, restart the node");
}

/* A node that has just been in trouble may be serving an old template. */
static bool is_on_tip(struct feeder *feeder, struct trouble *trouble, const struct block_job *job)
{
    struct block_id tip;
    if (!rpc_tip(feeder->source.client, &tip, &trouble->failure))
        return trouble_from_call(trouble);
    return block_id_equal(&tip, &job->parent) || stale_template(trouble);
}

static bool refresh(struct feeder *feeder, struct trouble *trouble)
{
    uint64_t epoch = dispatch_epoch(feeder->run->dispatch);
    bool is_stranger = feeder->identified == 0;
    if (is_stranger && !identify(feeder, trouble))
        return false;
    const struct block_job *job = source_fetch(&feeder->source, trouble);
    if (!job) {
        /* Another chain's node may refuse in any way at all, and should be named for what it is. */
        struct trouble cause;
        if (!is_stranger && rpc_was_answered(&trouble->failure) && !identify(feeder, &cause) &&
            cause.kind == TROUBLE_FOREIGN)
            *trouble = cause;
        return false;
    }
    bool ok = (is_stranger || is_continuous(feeder, job, epoch) || identify(feeder, trouble)) &&
              (!feeder->patience.failures || is_on_tip(feeder, trouble, job)) &&
              offer(feeder, trouble, job, epoch);
    block_job_release(job);
    return ok;
}

/* One poll. `has_news` skips straight to the template, which names the tip too. */
static bool step(struct feeder *feeder, struct trouble *trouble, bool has_news)
{
    if (has_news || !feeder->job || feeder->identified == 0 || clock_now() >= feeder->refresh_due)
        return refresh(feeder, trouble);

    struct block_id tip;
    if (!rpc_tip(feeder->source.client, &tip, &trouble->failure))
        return trouble_from_call(trouble);
    if (block_id_equal(&tip, &feeder->job->parent)) {
        dispatch_confirm(feeder->run->dispatch, feeder->node);
        return true;
    }
    struct block_id old = feeder->job->parent;
    if (refresh(feeder, trouble) &&
        (!block_id_equal(&old, &feeder->job->parent) || stale_template(trouble)))
        return true;
    dispatch_withdraw(feeder->run->dispatch, feeder->node);
    return false;
}

static void bear(struct feeder *feeder, const struct trouble *trouble)
{
    const struct run *run = feeder->run;
    const struct rpc_failure *failure = &trouble->failure;
    /* A node that is merely out of reach has said nothing against its last job. */
    bool is_silent = !rpc_was_answered(failure) || rpc_refused_with(failure, RPC_CODE_WARMING_UP);
    if (is_silent)
        dispatch_doubt(run->dispatch, feeder->node);
    else
        dispatch_withdraw(run->dispatch, feeder->node);
    feeder->identified = 0;
    feeder->is_vetted &= is_silent || trouble->kind == TROUBLE_PAUSE;

    double now = clock_now();
    bool is_news = patience_note_trouble(&feeder->patience, trouble, now);
    enum exit_code own = patience_judge(&feeder->patience, trouble, is_generating(feeder),
                                        roster_has_started(run->roster), now);
    enum log_level level = trouble->kind == TROUBLE_PAUSE ? LOG_LEVEL_INFO : LOG_LEVEL_WARN;
    log_write(!is_news ? LOG_LEVEL_DEBUG
              : own    ? LOG_LEVEL_ERROR
                       : level,
              "%s: %s", url(feeder), failure->error.text);
    enum exit_code code = roster_report_trouble(run->roster, feeder->node, trouble, own);
    if (code != EXIT_DONE) {
        if (!is_news)
            log_error("giving up: no node is usable");
        run_end(run, code);
    }
}

static void *run_feeder(void *argument)
{
    struct feeder *feeder = argument;
    bool has_news = false;
    while (!dispatch_is_closed(feeder->run->dispatch)) {
        double start = clock_now();
        struct trouble trouble;
        double pause;
        if (step(feeder, &trouble, has_news)) {
            if (patience_note_success(&feeder->patience))
                log_info("%s: the node gives work again", url(feeder));
            pause = fmin(start + POLL_INTERVAL, feeder->refresh_due) - clock_now();
        } else {
            bear(feeder, &trouble);
            pause = clock_backoff(feeder->patience.failures);
        }
        has_news = rpc_watch_wait(feeder->watch, pause);
    }
    return NULL;
}

bool feeder_start(struct error *error, const struct run *run, size_t node)
{
    struct feeder *feeder = calloc(1, sizeof *feeder);
    if (!feeder)
        return error_set(error, "out of memory");
    feeder->run = run;
    feeder->node = node;
    feeder->watch = dispatch_watch(run->dispatch, node);
    if (source_open(&feeder->source, error, run->options, &run->nodes.endpoints[node]) &&
        thread_start(error, "feeder", run_feeder, feeder))
        return true;
    rpc_close(feeder->source.client);
    free(feeder);
    return false;
}
