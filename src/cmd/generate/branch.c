/* `generate` with --parent, --no-submit, --block-time or --seed. Such blocks need not be on the
 * node's tip nor join its best chain, and are never a main network's. So they pass neither poller
 * nor submitter nor journal: one thread plans a block, has it solved, sends or prints it, and
 * builds the next on it. It speaks to the first node only. */
#include "src/cmd/generate/plan.h"
#include "src/cmd/generate/seeded.h"
#include "src/cmd/generate/template.h"
#include "src/cmd/generate/wait.h"
#include "src/cmd/policy.h"
#include "src/node/nodes.h"
#include "src/node/retry.h"
#include "src/util/clock.h"
#include "src/util/thread.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

static const double CONFIRM_INTERVAL = 0.1;

/* The thread's own. */
struct branch {
    struct miner *miner;
    const struct options *options;
    struct upstream upstream;
    struct retry retry;
    struct mempool_check mempool;
    struct seeded_search seeded;
    struct plan_parent parent;
    json_t *template; /* the node's, or NULL once its tip has moved */
    bool takes_mempool;

    /* The block in the making. */
    const struct block_job *block;
    struct block_id id;
    char *hex;
    bool is_on_chain;
};

/* What it shares with the devices. */
static struct {
    pthread_mutex_t lock;
    pthread_cond_t solved;
    uint64_t job; /* that is being searched, or 0 */
    struct block_share share;
    atomic_uint_least64_t done;
} shared = {.lock = PTHREAD_MUTEX_INITIALIZER, .solved = PTHREAD_COND_INITIALIZER};

static bool give_up(struct branch *branch, enum exit_code code, const struct error *error)
{
    log_error("%s", error->text);
    jobs_end(branch->miner->jobs, code);
    return false;
}

/* Takes a step until it succeeds. False once the run has ended. */
static bool insist(struct branch *branch, bool (*step)(struct branch *, struct node_error *))
{
    struct node_error error;
    while (!jobs_have_ended(branch->miner->jobs)) {
        if (step(branch, &error)) {
            retry_note_success(&branch->retry);
            return true;
        }
        bool is_news = retry_note_error(&branch->retry, &error, clock_now());
        enum exit_code code =
            retry_judge(&branch->retry, &error, branch->miner->policy->give_up_after, branch->block,
                        clock_now());
        nodes_report_error(branch->miner->nodes, 0, &error, code);
        log_write(code != EXIT_DONE ? LOG_LEVEL_ERROR
                                    : (is_news ? LOG_LEVEL_WARN : LOG_LEVEL_DEBUG),
                  "%s: %s", branch->upstream.endpoint->url, error.failure.error.text);
        if (code != EXIT_DONE)
            jobs_end(branch->miner->jobs, code);
        else
            clock_sleep(clock_backoff(branch->retry.failures));
    }
    return false;
}

static bool begin(struct branch *branch, struct node_error *error)
{
    struct upstream *upstream = &branch->upstream;
    const struct options_parent *named = &branch->options->parent;
    struct plan_parent *parent = &branch->parent;
    struct error doubt;
    if (!upstream_identify(upstream, error) || !plan_check(error, upstream) ||
        !upstream_check_payout(upstream, error) || !upstream_check_synced(upstream, &doubt, error))
        return false;
    nodes_adopt(branch->miner->nodes, 0, upstream);
    parent->id = named->is_set ? named->id : upstream->identity.tip.id;
    branch->takes_mempool = block_id_equal(&parent->id, &upstream->identity.tip.id);
    if (rpc_block_info(upstream->client, &parent->info, &error->failure, &parent->id))
        return true;
    if (rpc_refused_with(&error->failure, RPC_CODE_NOT_FOUND) ||
        rpc_refused_with(&error->failure, RPC_CODE_BAD_PARAMETER))
        return node_error_set(error, NODE_MISCONFIGURED, "--parent %s is no block of the node's",
                              block_display(parent->id.bytes).text);
    return node_error_from_call(error);
}

static bool plan(struct branch *branch, struct node_error *error)
{
    struct upstream *upstream = &branch->upstream;
    if (!branch->template && !(branch->template = upstream_fetch(upstream, error)))
        return false;
    json_t *template = json_copy(branch->template);
    const struct block_job *block = NULL;
    if (plan_block(&branch->mempool, error, upstream, template, &branch->parent, shared.done,
                   branch->takes_mempool))
        block = upstream_build(upstream, error, template);
    json_decref(template);

    /* On regtest a block costs no more than its proposal, so the first stands for the rest. */
    bool is_new = !branch->block || upstream->chain.network != BLOCK_REGTEST;
    if (!block || !upstream_check_turn(upstream, error, &block->parent, block->height) ||
        (is_new && !upstream_check_proposal(upstream, error, block))) {
        block_job_release(block);
        json_decref(branch->template);
        branch->template = NULL;
        return false;
    }
    if (!branch->block)
        log_info("%s: %s", upstream->endpoint->url, upstream_describe_payee(block).text);
    block_job_release(branch->block);
    branch->block = block;
    return true;
}

static void take_share(void *context, const struct job *job, const struct block_share *share,
                       const struct share_finder *finder)
{
    (void)context;
    (void)finder;
    pthread_mutex_lock(&shared.lock);
    if (job->id == shared.job) {
        shared.job = 0;
        shared.share = *share;
        pthread_cond_signal(&shared.solved);
    }
    pthread_mutex_unlock(&shared.lock);
}

/* The table of nodes publishes a job for as long as it is confirmed. */
static struct block_share await_share(struct branch *branch, const struct job *job)
{
    struct nodes *nodes = branch->miner->nodes;
    struct chain_tip parent = {.id = job->block->parent, .height = job->block->height - 1};
    pthread_mutex_lock(&shared.lock);
    shared.job = job->id;
    pthread_mutex_unlock(&shared.lock);
    nodes_report_job(nodes, job, &parent, branch->upstream.identity.subversion, "", clock_now());
    for (;;) {
        pthread_mutex_lock(&shared.lock);
        if (shared.job)
            clock_wait(&shared.solved, &shared.lock, clock_now() + CONFIRM_INTERVAL);
        bool is_solved = !shared.job;
        struct block_share share = shared.share;
        pthread_mutex_unlock(&shared.lock);
        if (is_solved)
            return share;
        nodes_confirm(nodes, 0, &parent.id);
    }
}

static bool solve(struct branch *branch)
{
    static const struct job_source source = {.submit = take_share};
    struct error error = {"out of memory"};
    struct block_share share;
    struct job *job = job_new(branch->block, &source, 0);
    if (!job)
        return give_up(branch, EXIT_SYSTEM, &error);
    bool ok = true;
    if (branch->options->seed.is_set) {
        /* Ranges are counted in the lower half, so no two seeds share one. */
        block_store64(job->first_range, 0);
        block_store64(job->first_range + sizeof(uint64_t), branch->options->seed.value);
        ok = seeded_search(&branch->seeded, &share, &error, job, branch->options);
    } else {
        share = await_share(branch, job);
    }
    job_release(job);
    if (!ok)
        return give_up(branch, EXIT_NO_DEVICE, &error);
    free(branch->hex);
    branch->hex = block_job_assemble(branch->block, &branch->id, &share);
    /* The median time is at most the block's own, where that is above the last median. */
    branch->parent = (struct plan_parent){
        branch->id,
        {.height = branch->block->height, .time = share.time, .median_time = share.time}};
    return branch->hex || give_up(branch, EXIT_SYSTEM, &error);
}

/* A node checks a block beside its best chain only in part, and then calls it "inconclusive". */
static bool send_block(struct branch *branch, struct node_error *error)
{
    static const char *const stored[] = {"", "inconclusive", "duplicate", "duplicate-inconclusive"};
    struct rpc_client *client = branch->upstream.client;
    json_t *result = rpc_call(client, &error->failure, "submitblock", "\"%s\"", branch->hex);
    if (!result && !rpc_refused_with(&error->failure, RPC_CODE_UNDECODABLE))
        return node_error_from_call(error);
    const char *words = result ? json_string_value(result) : error->failure.error.text;
    struct rpc_quote answer = rpc_quote(client, words ? words : "");
    json_decref(result);
    bool is_taken = false;
    for (size_t i = 0; i < COUNT_OF(stored); i++)
        is_taken |= strcmp(answer.text, stored[i]) == 0;

    struct rpc_place place;
    if (!rpc_place(client, &place, &error->failure, &branch->id, branch->block->height))
        return node_error_from_call(error);
    branch->is_on_chain = place.standing == RPC_ON_CHAIN;
    return branch->is_on_chain || (is_taken && place.is_known) ||
           node_error_set(error, NODE_REJECTS, "the node rejected block %s at height %u: %s",
                          block_display(branch->id.bytes).text, branch->block->height,
                          answer.text[0] ? answer.text : "it gave no reason");
}

/* It checks the rest once the branch has the most work, and does not say so if that fails. */
static bool check_branch(struct branch *branch, struct node_error *error)
{
    struct rpc_invalid_tips invalid;
    if (!rpc_invalid_tips(branch->upstream.client, &invalid, &error->failure))
        return node_error_from_call(error);
    for (size_t i = 0; i < invalid.count; i++)
        if (block_id_equal(&invalid.tips[i].id, &branch->id))
            return node_error_set(error, NODE_REJECTS,
                                  "the node holds the branch of block %s to be invalid; its log "
                                  "says why",
                                  block_display(branch->id.bytes).text);
    return true;
}

static bool deliver(struct branch *branch)
{
    const struct options *options = branch->options;
    struct block_display id = block_display(branch->id.bytes);
    struct error error;
    if (!options->no_submit && !insist(branch, send_block))
        return false;
    if (branch->is_on_chain) {
        json_decref(branch->template);
        branch->template = NULL;
    } else if (!options->no_submit && !options->parent.is_set) {
        error_format(&error, "another block holds the height of block %s", id.text);
        return give_up(branch, EXIT_UNFINISHED, &error);
    } else if (!options->no_submit && shared.done + 1 == options->block_count &&
               !insist(branch, check_branch)) {
        return false;
    }
    if (!log_print(options->no_submit ? branch->hex : id.text)) {
        error_format(&error, "cannot write to stdout: %s", strerror(errno));
        return give_up(branch, EXIT_SYSTEM, &error);
    }
    shared.done++;
    return true;
}

static void *run(void *argument)
{
    struct branch *branch = argument;
    bool ok = insist(branch, begin);
    while (ok && shared.done < branch->options->block_count)
        ok = insist(branch, plan) && solve(branch) && deliver(branch);
    if (ok)
        jobs_end(branch->miner->jobs, EXIT_DONE);
    return NULL;
}

static bool start_thread(struct miner *miner, struct error *error)
{
    static struct branch branch;
    branch = (struct branch){.miner = miner, .options = miner->options};
    return upstream_open(&branch.upstream, error, miner->options,
                         nodes_endpoint(miner->nodes, 0)) &&
           thread_start(error, "branch", run, &branch);
}

static bool start(struct miner *miner, struct error *error)
{
    return wait_then(miner, error, start_thread);
}

static bool may_mine(struct miner *miner, struct error *why, const struct job *job)
{
    (void)miner;
    pthread_mutex_lock(&shared.lock);
    bool ok = job->id == shared.job;
    pthread_mutex_unlock(&shared.lock);
    return ok || error_set(why, "the next block is being prepared");
}

static void progress(struct miner *miner, uint64_t *done, uint64_t *total)
{
    *done = shared.done;
    *total = miner->options->block_count;
}

static enum exit_code finish(struct miner *miner, enum exit_code code)
{
    wait_finish();
    return shared.done == miner->options->block_count ? EXIT_DONE : code;
}

const struct policy policy_branch = {
    .start = start,
    .may_mine = may_mine,
    .progress = progress,
    .finish = finish,
    .give_up_after = POLICY_GIVE_UP_AFTER,
};
