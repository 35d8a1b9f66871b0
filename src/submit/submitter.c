#include "src/submit/submitter.h"

#include "src/journal/writer.h"
#include "src/node/nodes.h"
#include "src/submit/announce.h"
#include "src/submit/attempt.h"
#include "src/util/clock.h"
#include "src/util/thread.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    THREADS_MAX = 8,   /* at a node; there is always one more than are in a call, up to this */
    AUDIT_INTERVAL = 1 /* seconds, at the least */
};

/* How long a submission may wait for the journal. Only a disk that hangs takes so long. */
static const double JOURNAL_WAIT = 0.02;

/* Seconds that an idle connection stays open. A node that is stopping waits for it to close. */
static const double LINGER = 0.5;

struct sender {
    struct submitter *submitter;
    size_t node;
    struct attempt_link link;
    const struct found_block *fresh; /* during a block's first attempt, */
    double record_due;               /* and until when that waits for the journal */
};

struct submitter {
    pthread_mutex_t lock;
    struct miner *miner;
    struct job_source source;
    struct journal_writer *writer;
    struct queue queue;
    struct senders {
        pthread_cond_t changed;
        unsigned count, idle;
        atomic_bool is_failing;
    } senders[OPTIONS_URLS_MAX];
    pthread_cond_t reported;
    struct block_id audited_tip;
    double audit_due;
};

static void wake_senders(struct submitter *submitter)
{
    for (size_t i = 0; i < submitter->queue.node_count; i++)
        pthread_cond_signal(&submitter->senders[i].changed);
}

static void on_news(void *context, const struct submit_news *news)
{
    struct submitter *submitter = context;
    struct miner *miner = submitter->miner;
    journal_writer_note(submitter->writer, news->block, news->outcome, -1);
    announce_outcome(miner, news);
    miner->policy->on_verdict(miner, news);
    submitter->audited_tip = (struct block_id){{0}};
    jobs_wake(miner->jobs);
}

/* The connection is made while the journal is written. */
static void await_record(void *argument)
{
    struct sender *sender = argument;
    if (sender->fresh)
        journal_writer_await(sender->submitter->writer, sender->fresh, sender->record_due);
}

static struct answer submit(struct sender *sender, const struct attempt *attempt)
{
    struct submitter *submitter = sender->submitter;
    const struct found_block *block = attempt->block;
    sender->fresh = attempt->is_first ? block : NULL;
    sender->record_due = clock_now() + JOURNAL_WAIT;
    struct answer answer;
    struct node_error error;
    bool ok = attempt_submit(&sender->link, &answer, &error, attempt);
    sender->fresh = NULL;
    if (ok &&
        !nodes_report_verdict(submitter->miner->nodes, sender->node, &block->parent, block->height,
                              answer.verdict == RPC_ACCEPTED ? &block->id : NULL))
        answer.kind = answer.kind == ANSWER_VERDICT ? ANSWER_OFF_CHAIN : ANSWER_NOT_SENT;

    const char *url = sender->link.upstream.endpoint->url;
    struct block_display id = block_display(block->id.bytes);
    bool was_failing = atomic_exchange(&submitter->senders[sender->node].is_failing, !ok);
    if (!ok)
        log_write(was_failing ? LOG_LEVEL_DEBUG : LOG_LEVEL_WARN,
                  "%s: no verdict yet on block %s, which will be sent again: %s", url, id.text,
                  error.failure.error.text);
    else if (answer.verdict != RPC_ACCEPTED)
        log_debug("%s: block %s: %s", url, id.text, answer.reason.text);
    return answer;
}

/* Called with the lock, which it lets go of for the calls. */
static void make_attempt(struct sender *sender, const struct attempt *attempt)
{
    struct submitter *submitter = sender->submitter;
    pthread_mutex_unlock(&submitter->lock);
    sender->link.chain = &nodes_chain(submitter->miner->nodes)->key;
    if (attempt->is_audit) {
        struct rpc_place place;
        struct node_error error;
        bool ok = attempt_audit(&sender->link, &place, &error, attempt->block);
        if (!ok)
            log_debug("cannot check on past blocks: %s", error.failure.error.text);
        pthread_mutex_lock(&submitter->lock);
        queue_report_audit(&submitter->queue, attempt, ok ? &place : NULL,
                           sender->link.upstream.chain.maturity, clock_now());
    } else {
        struct answer answer = submit(sender, attempt);
        pthread_mutex_lock(&submitter->lock);
        queue_report(&submitter->queue, attempt, &answer, clock_now());
    }
    wake_senders(submitter);
    pthread_cond_broadcast(&submitter->reported);
}

static bool add_sender(struct submitter *submitter, struct error *error, size_t node);

static void *run_sender(void *argument)
{
    struct sender *sender = argument;
    struct submitter *submitter = sender->submitter;
    struct senders *senders = &submitter->senders[sender->node];
    double hang_up = CLOCK_NEVER;
    rpc_on_connected(sender->link.upstream.client, await_record, sender);
    pthread_mutex_lock(&submitter->lock);
    for (;;) {
        struct attempt attempt;
        struct error error;
        double due;
        if (queue_next(&submitter->queue, &attempt, &due, sender->node, clock_now())) {
            /* The next block must not wait for this call. */
            if (--senders->idle == 0 && senders->count < THREADS_MAX &&
                !add_sender(submitter, &error, sender->node))
                log_warn("%s", error.text);
            pthread_cond_signal(&senders->changed);
            make_attempt(sender, &attempt);
            senders->idle++;
            hang_up = clock_now() + LINGER;
        } else if (clock_now() >= hang_up) {
            pthread_mutex_unlock(&submitter->lock);
            rpc_hang_up(sender->link.upstream.client);
            pthread_mutex_lock(&submitter->lock);
            hang_up = CLOCK_NEVER;
        } else {
            clock_wait(&senders->changed, &submitter->lock, fmin(due, hang_up));
        }
    }
    return NULL;
}

/* Called with the lock. */
static bool add_sender(struct submitter *submitter, struct error *error, size_t node)
{
    struct sender *sender = calloc(1, sizeof *sender);
    if (!sender)
        return error_set(error, "out of memory");
    sender->submitter = submitter;
    sender->node = node;
    if (!upstream_open(&sender->link.upstream, error, submitter->miner->options,
                       nodes_endpoint(submitter->miner->nodes, node)) ||
        !thread_start(error, "submitter", run_sender, sender)) {
        rpc_close(sender->link.upstream.client);
        free(sender);
        return false;
    }
    submitter->senders[node].count++;
    submitter->senders[node].idle++;
    return true;
}

/* False if memory is short. */
static bool add(struct submitter *submitter, const struct found_block *block,
                const struct outcome *outcome, enum queue_finder finder, int file)
{
    const struct nodes *nodes = submitter->miner->nodes;
    size_t origin = 0;
    while (origin < nodes_count(nodes) &&
           strcmp(block->node, nodes_endpoint(nodes, origin)->url) != 0)
        origin++;

    pthread_mutex_lock(&submitter->lock);
    bool is_new = !queue_find(&submitter->queue, &block->id);
    bool ok = !is_new || queue_add(&submitter->queue, block, outcome, finder, origin, clock_now());
    if (is_new && outcome->state == BLOCK_PENDING)
        journal_writer_note(submitter->writer, block, outcome, file);
    else if (file >= 0)
        close(file);
    wake_senders(submitter);
    pthread_mutex_unlock(&submitter->lock);
    return ok;
}

void submitter_restore(struct submitter *submitter, const struct found_block *block,
                       const struct outcome *outcome, int file)
{
    if (!add(submitter, block, outcome, QUEUE_EARLIER_RUN, file))
        log_error("out of memory for block %s, which is left to the next run",
                  block_display(block->id.bytes).text);
}

static struct found_block *assemble(struct nodes *nodes, const struct job *job,
                                    const struct block_share *share, const char *finder)
{
    const struct block_job *from = job->block;
    const struct nodes_chain *chain = nodes_chain(nodes);
    struct found_block *block = found_block_new();
    if (!block)
        return NULL;
    block->chain = chain->key;
    block->parent = from->parent;
    block->height = from->height;
    block->reward = from->reward;
    block->reward_text = block_chain_amount(&chain->chain, from->reward);
    block->time = time(NULL);
    snprintf(block->payee, sizeof block->payee, "%s", from->payee_text);
    snprintf(block->node, sizeof block->node, "%s", nodes_endpoint(nodes, job->origin)->url);
    log_clean(block->finder, sizeof block->finder, finder);
    block->workid = from->workid ? strdup(from->workid) : NULL;
    block->hex = block_job_assemble(from, &block->id, share);
    if (block->hex)
        return block;
    found_block_release(block);
    return NULL;
}

static void await_memory(void)
{
    log_error("out of memory for a found block; trying again");
    clock_sleep(1);
}

/* The block goes out however old its job is: only the node can say that it is too late. */
static void submit_share(void *context, const struct job *job, const struct block_share *share,
                         const struct share_finder *finder)
{
    struct submitter *submitter = context;
    struct miner *miner = submitter->miner;
    if (miner->policy->may_submit && !miner->policy->may_submit(miner, job))
        return;
    struct found_block *block;
    while (!(block = assemble(miner->nodes, job, share, finder->name)))
        await_memory();
    announce_found(miner, block); /* before any verdict can be */
    while (!add(submitter, block, &(struct outcome){.state = BLOCK_PENDING},
                finder->is_remote ? QUEUE_REMOTE_MINER : QUEUE_DEVICE, -1))
        await_memory();
    found_block_release(block);
}

struct submitter *submitter_start(struct error *error, struct miner *miner)
{
    static struct submitter submitter = {.lock = PTHREAD_MUTEX_INITIALIZER,
                                         .reported = PTHREAD_COND_INITIALIZER};
    submitter.miner = miner;
    submitter.source = (struct job_source){submit_share, &submitter};
    submitter.writer = journal_writer_start(error, miner->options->state_dir);
    queue_init(&submitter.queue, nodes_count(miner->nodes), on_news, &submitter);
    bool ok = submitter.writer;
    pthread_mutex_lock(&submitter.lock);
    /* Two at each node, so that the first block does not wait for a thread to be made. */
    for (size_t node = 0; node < nodes_count(miner->nodes); node++) {
        pthread_cond_init(&submitter.senders[node].changed, NULL);
        while (ok && submitter.senders[node].count < 2)
            ok = add_sender(&submitter, error, node);
    }
    pthread_mutex_unlock(&submitter.lock);
    return ok ? &submitter : NULL;
}

const struct job_source *submitter_source(const struct submitter *submitter)
{
    return &submitter->source;
}

void submitter_tick(struct submitter *submitter)
{
    struct queue *queue = &submitter->queue;
    struct nodes_status status;
    nodes_describe(submitter->miner->nodes, &status);
    pthread_mutex_lock(&submitter->lock);
    double now = clock_now();
    for (size_t i = 0; i < status.count; i++) {
        const struct node_status *node = &status.nodes[i];
        if (node->has_tip)
            queue_note_tip(queue, i, &node->tip);
        if (queue->audit_node == i && !node->is_in_use)
            queue->audit_node = status.count;
        if (submitter->miner->policy->is_service && node->is_in_use &&
            now >= submitter->audit_due &&
            (queue->audit_node != i || !block_id_equal(&node->tip, &submitter->audited_tip))) {
            queue_audit(queue, i);
            submitter->audited_tip = node->tip;
            submitter->audit_due = now + AUDIT_INTERVAL;
        }
    }
    queue_tick(queue, now);
    if (queue->entry_count)
        wake_senders(submitter);
    pthread_mutex_unlock(&submitter->lock);
}

bool submitter_holds(struct submitter *submitter, const struct block_id *parent)
{
    pthread_mutex_lock(&submitter->lock);
    bool holds =
        queue_holds(&submitter->queue, parent, clock_now()) ||
        (submitter->miner->policy->is_service && queue_has_accepted(&submitter->queue, parent));
    pthread_mutex_unlock(&submitter->lock);
    return holds;
}

bool submitter_is_pending(struct submitter *submitter, const struct block_id *id)
{
    pthread_mutex_lock(&submitter->lock);
    const struct queue_entry *entry = queue_find(&submitter->queue, id);
    bool is_pending = entry && entry->outcome.state == BLOCK_PENDING;
    pthread_mutex_unlock(&submitter->lock);
    return is_pending;
}

void submitter_describe(struct submitter *submitter, struct submitter_status *status)
{
    pthread_mutex_lock(&submitter->lock);
    memcpy(status->counts, submitter->queue.counts, sizeof status->counts);
    status->oldest_call = queue_oldest_call(&submitter->queue);
    status->latest_count = 0;
    for (const struct queue_entry *entry = TAILQ_LAST(&submitter->queue.entries, queue_entries);
         entry && status->latest_count < SUBMITTER_LATEST_MAX;
         entry = TAILQ_PREV(entry, queue_entries, link)) {
        const struct found_block *block = entry->block;
        status->latest[status->latest_count++] = (struct submitter_block){
            block->height, block->id, block->reward_text, entry->outcome.state, block->time};
    }
    pthread_mutex_unlock(&submitter->lock);
}

void submitter_finish(struct submitter *submitter, double seconds)
{
    double start = clock_now();
    pthread_mutex_lock(&submitter->lock);
    while (!queue_is_tried(&submitter->queue) &&
           clock_wait(&submitter->reported, &submitter->lock, start + seconds * 2 / 3))
        continue;
    /* The lock stays taken: no verdict may come, or be printed, that the journal would miss. */
    journal_writer_finish(submitter->writer, start + seconds);
}
