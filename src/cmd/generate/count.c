/* `generate`: one block at a time until there are enough, and all of them on the chain. */
#include "src/cmd/generate/plan.h"
#include "src/cmd/generate/wait.h"
#include "src/cmd/policy.h"
#include "src/node/nodes.h"
#include "src/submit/submitter.h"
#include "src/util/clock.h"
#include "src/util/thread.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

enum {
    REPLAYED_MAX = 64, /* earlier runs' blocks that wait to be counted; any more are not */
};

static const double VERDICT_WAIT = 0.25; /* seconds that a poller may wait for one */

static struct {
    pthread_mutex_t lock;
    pthread_cond_t judged;
    uint64_t done;

    /* The last block that was wanted. Its job and all before it are spent. */
    bool is_waiting; /* for its verdict */
    uint64_t spent_job;
    struct block_id parent;
    uint64_t rival_job; /* the last that was published on that parent before the verdict */

    /* An earlier run's block counts only if it pays this run's payee, which a job tells. */
    const struct found_block *replayed[REPLAYED_MAX];
    size_t replayed_count;
    bool is_shielded; /* that payee is, so that no two can be compared */

    /* A counted block is on the chain if the next builds on it. The others must be looked up. */
    struct chain_tip last;
    struct chain_tip *ends;
    size_t end_count;
    size_t node; /* that accepted the last */
} run = {.lock = PTHREAD_MUTEX_INITIALIZER, .judged = PTHREAD_COND_INITIALIZER};

static bool check_ends(struct upstream *upstream, enum exit_code *code, struct rpc_failure *failure)
{
    *code = EXIT_DONE;
    for (size_t i = 0; i < run.end_count && *code == EXIT_DONE; i++) {
        struct rpc_place place;
        if (!rpc_place(upstream->client, &place, failure, &run.ends[i].id, run.ends[i].height))
            return false;
        if (place.standing != RPC_ON_CHAIN) {
            log_error("a reorganisation has removed block %s, and perhaps some printed before it; "
                      "`adit blocks` tells which",
                      block_display(run.ends[i].id.bytes).text);
            *code = EXIT_UNFINISHED;
        }
    }
    return true;
}

static void *confirm(void *argument)
{
    struct miner *miner = argument;
    struct upstream upstream;
    struct rpc_failure failure;
    enum exit_code code = EXIT_SYSTEM;
    double deadline = clock_now() + POLICY_GIVE_UP_AFTER;
    bool ok = upstream_open(&upstream, &failure.error, miner->options,
                            nodes_endpoint(miner->nodes, run.node));
    for (unsigned failures = 1; ok && !check_ends(&upstream, &code, &failure); failures++) {
        code = EXIT_NODE;
        ok = clock_now() < deadline;
        clock_sleep(clock_backoff(failures));
    }
    if (!ok)
        log_error("cannot confirm that the blocks are still on the chain: %s", failure.error.text);
    rpc_close(upstream.client);
    jobs_end(miner->jobs, code);
    return NULL;
}

static bool note_end(struct error *error, const struct found_block *next)
{
    if (run.done == 0 || block_id_equal(&next->parent, &run.last.id))
        return true;
    struct chain_tip *ends = reallocarray(run.ends, run.end_count + 1, sizeof *ends);
    if (!ends)
        return error_set(error, "out of memory");
    run.ends = ends;
    run.ends[run.end_count++] = run.last;
    return true;
}

/* Called with the lock. */
static void count(struct miner *miner, const struct found_block *block)
{
    uint64_t total = miner->options->block_count;
    if (run.done == total)
        return;
    struct error error;
    bool ok = note_end(&error, block) &&
              (log_print(block_display(block->id.bytes).text) ||
               error_set(&error, "cannot write to stdout: %s", strerror(errno)));
    run.last = (struct chain_tip){.id = block->id, .height = block->height};
    if (ok && ++run.done == total && run.end_count == 0)
        jobs_end(miner->jobs, EXIT_DONE);
    else if (ok && run.done == total)
        ok = thread_start(&error, "confirm", confirm, miner);
    if (!ok) {
        log_error("%s", error.text);
        jobs_end(miner->jobs, EXIT_SYSTEM);
    }
}

/* Such a block cannot have what this run asks for, nor end a run while transactions wait. */
static void count_replayed(struct miner *miner, const char *payee, bool has_transactions)
{
    const struct options *options = miner->options;
    for (size_t i = 0; i < run.replayed_count; i++) {
        const struct found_block *block = run.replayed[i];
        struct block_display id = block_display(block->id.bytes);
        if (run.is_shielded || strcasecmp(block->payee, payee) != 0)
            log_warn("block %s is an earlier run's and pays %s, so it is not counted", id.text,
                     block->payee);
        else if (options->empty || options->transactions.count ||
                 (has_transactions && run.done + 1 == options->block_count))
            log_warn("block %s is an earlier run's, with other transactions, so it is not counted",
                     id.text);
        else
            count(miner, block);
        found_block_release(block);
    }
    run.replayed_count = 0;
}

static bool is_wanted(const struct miner *miner, const struct job *job)
{
    bool is_rival = job->id <= run.rival_job && block_id_equal(&job->block->parent, &run.parent);
    return !run.is_waiting && run.done < miner->options->block_count && job->id > run.spent_job &&
           !is_rival;
}

/* Nor is anything mined on top of an earlier run's block that may yet be counted. */
static bool is_clear(struct miner *miner, struct error *why, const struct job *job)
{
    return policy_has_no_rival(miner, why, job) &&
           (!submitter_is_pending(miner->submitter, &job->block->parent) ||
            error_set(why, "a found block awaits its verdict"));
}

static bool may_mine(struct miner *miner, struct error *why, const struct job *job)
{
    if (!is_clear(miner, why, job))
        return false;
    pthread_mutex_lock(&run.lock);
    run.is_shielded = job->block->payee == BLOCK_PAYEE_SHIELDED;
    count_replayed(miner, job->block->payee_text, job->block->transaction_count > 0);
    bool ok = is_wanted(miner, job) || error_set(why, "a found block awaits its verdict");
    pthread_mutex_unlock(&run.lock);
    return ok;
}

static bool may_submit(struct miner *miner, const struct job *job)
{
    pthread_mutex_lock(&run.lock);
    bool ok = is_wanted(miner, job);
    if (ok) {
        run.is_waiting = true;
        run.is_shielded = job->block->payee == BLOCK_PAYEE_SHIELDED;
        run.spent_job = job->id;
        run.parent = job->block->parent;
    }
    pthread_mutex_unlock(&run.lock);
    return ok;
}

static void on_verdict(struct miner *miner, const struct submit_news *news)
{
    if (news->before != BLOCK_PENDING)
        return;
    bool is_accepted = news->outcome->state == BLOCK_ACCEPTED;
    pthread_mutex_lock(&run.lock);
    if (is_accepted && run.done < miner->options->block_count)
        run.node = news->node;
    if (news->finder != QUEUE_EARLIER_RUN) {
        run.is_waiting = false;
        run.rival_job = is_accepted ? job_latest_id() : 0;
        count_replayed(miner, news->block->payee, true);
        if (is_accepted)
            count(miner, news->block);
        if (news->outcome->state == BLOCK_REJECTED)
            jobs_end(miner->jobs, EXIT_REJECTED);
    } else if (is_accepted && news->was_sent && run.replayed_count < REPLAYED_MAX) {
        run.replayed[run.replayed_count++] = found_block_hold(news->block);
    }
    pthread_cond_broadcast(&run.judged);
    pthread_mutex_unlock(&run.lock);
}

/* Called with the lock. */
static void await_verdict(void)
{
    double deadline = clock_now() + VERDICT_WAIT;
    while (run.is_waiting && clock_wait(&run.judged, &run.lock, deadline))
        continue;
}

/* A template that was fetched after the last block would stay in the node's cache, and the next
 * run would have to wait for it to be renewed. */
static void before_poll(struct miner *miner)
{
    pthread_mutex_lock(&run.lock);
    if (run.done + 1 == miner->options->block_count)
        await_verdict();
    pthread_mutex_unlock(&run.lock);
}

static bool edit_template(struct miner *miner, struct node_error *error, struct upstream *upstream,
                          json_t *template)
{
    static struct mempool_check checks[OPTIONS_URLS_MAX]; /* each is its poller's own */
    pthread_mutex_lock(&run.lock);
    /* Until its verdict, nobody knows whether the block with the named transactions was made. */
    bool has_named = miner->options->transactions.count && run.done == 0;
    if (has_named)
        await_verdict();
    bool is_unsure = has_named && run.is_waiting;
    uint64_t done = run.done;
    pthread_mutex_unlock(&run.lock);
    if (is_unsure)
        return node_error_set(error, NODE_PAUSED, "a found block awaits its verdict");
    size_t node = (size_t)(upstream->endpoint - nodes_endpoint(miner->nodes, 0));
    return done == miner->options->block_count ||
           plan_transactions(&checks[node], error, upstream, template, done);
}

/* Ends the run if it has waited too long for a verdict. */
static void tick(struct miner *miner, double now)
{
    static double since;
    static uint64_t progress;
    struct error why;
    const struct job *job = jobs_current(miner->jobs);
    bool is_held = job && !is_clear(miner, &why, job);
    job_release(job);
    pthread_mutex_lock(&run.lock);
    if (!(is_held || run.is_waiting) || progress != run.done + run.spent_job || since == 0)
        since = now;
    progress = run.done + run.spent_job;
    pthread_mutex_unlock(&run.lock);
    if (now > since + POLICY_GIVE_UP_AFTER && !jobs_have_ended(miner->jobs)) {
        log_error("giving up: no node has given a verdict for %d s", POLICY_GIVE_UP_AFTER);
        jobs_end(miner->jobs, EXIT_NODE);
    }
}

static void progress(struct miner *miner, uint64_t *done, uint64_t *total)
{
    pthread_mutex_lock(&run.lock);
    *done = run.done;
    *total = miner->options->block_count;
    pthread_mutex_unlock(&run.lock);
}

/* The last block may have been accepted after the time limit or a signal. */
static enum exit_code finish(struct miner *miner, enum exit_code code)
{
    wait_finish();
    pthread_mutex_lock(&run.lock);
    bool is_complete = run.done == miner->options->block_count && run.end_count == 0;
    pthread_mutex_unlock(&run.lock);
    return is_complete ? EXIT_DONE : code;
}

static bool start(struct miner *miner, struct error *error)
{
    return wait_then(miner, error, policy_follow_tips);
}

const struct policy policy_generate = {
    .start = start,
    .before_poll = before_poll,
    .edit_template = edit_template,
    .may_mine = may_mine,
    .may_submit = may_submit,
    .on_verdict = on_verdict,
    .tick = tick,
    .progress = progress,
    .finish = finish,
    .give_up_after = POLICY_GIVE_UP_AFTER,
};
