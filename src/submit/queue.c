#include "src/submit/queue.h"

#include "src/journal/writer.h"
#include "src/node/failover.h"
#include "src/node/retry.h"
#include "src/util/clock.h"
#include "src/util/log.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/queue.h>

enum {
    BACKLOG_MAX = 1024, /* finds that may wait for a slow node's first try */
    REJECTIONS_MAX = 3, /* in a row: more mining would be wasted */
};

/* How long a submission may wait for the journal. Only a disk that hangs takes so long. */
static const double JOURNAL_WAIT = 0.02;

struct entry {
    TAILQ_ENTRY(entry) link;
    const struct find *find;
    struct fate fate;
    double since;    /* when this run took it up */
    size_t origin;   /* as for delivery_decide */
    bool is_own;     /* found by this run, and claimed from dispatch */
    bool was_sent;   /* by this run, perhaps */
    bool is_holding; /* it keeps the devices off its parent */
    struct delivery deliveries[OPTIONS_URLS_MAX];
};

struct queue {
    pthread_mutex_t lock;
    pthread_cond_t changed;
    const struct miner *run;
    size_t node_count;
    struct journal_writer *journal_writer;
    TAILQ_HEAD(entries, entry) entries; /* oldest first */
    size_t entry_count;
    uint64_t counts[STATUS_BLOCK_STATES];
    uint64_t generated;
    unsigned rejections; /* in a row */
};

struct queue *queue_open(struct error *error, const struct miner *run)
{
    struct queue *queue = malloc(sizeof *queue);
    if (!queue) {
        error_format(error, "out of memory");
        return NULL;
    }
    *queue = (struct queue){.lock = PTHREAD_MUTEX_INITIALIZER,
                            .changed = PTHREAD_COND_INITIALIZER,
                            .run = run,
                            .node_count = run->nodes.count,
                            .journal_writer = journal_writer_start(error, run->options->state_dir)};
    TAILQ_INIT(&queue->entries);
    if (queue->journal_writer)
        return queue;
    free(queue);
    return NULL;
}

static bool is_generating(const struct queue *queue)
{
    return queue->run->options->command == OPTIONS_GENERATE;
}

static struct entry *find_entry(struct queue *queue, const struct find *find)
{
    struct entry *entry = TAILQ_LAST(&queue->entries, entries);
    while (entry && !block_id_equal(&entry->find->id, &find->id))
        entry = TAILQ_PREV(entry, entries, link);
    return entry;
}

static bool has_been_tried(const struct queue *queue, const struct entry *entry)
{
    for (size_t i = 0; i < queue->node_count; i++)
        if (entry->deliveries[i].tries == 0)
            return false;
    return true;
}

static void forget_old(struct queue *queue)
{
    struct entry *next = TAILQ_FIRST(&queue->entries);
    while (next && queue->entry_count > QUEUE_WATCHED + queue->counts[STATUS_BLOCK_PENDING]) {
        struct entry *entry = next;
        next = TAILQ_NEXT(entry, link);
        if (entry->fate.state == STATUS_BLOCK_PENDING)
            continue;
        if (!has_been_tried(queue, entry) && queue->entry_count <= BACKLOG_MAX)
            return;
        TAILQ_REMOVE(&queue->entries, entry, link);
        queue->entry_count--;
        find_release(entry->find);
        free(entry);
    }
}

/* A settled find is older than this run's, and needs no delivery. */
static void enter(struct queue *queue, const struct find *find, const struct fate *fate,
                  bool is_own)
{
    struct entry *entry = calloc(1, sizeof *entry);
    if (!entry) {
        log_error("out of memory for block %s", block_display(find->id.bytes).text);
        miner_end(queue->run, EXIT_SYSTEM);
        return;
    }
    bool is_pending = fate->state == STATUS_BLOCK_PENDING;
    entry->find = find_hold(find);
    entry->since = clock_now();
    entry->fate = *fate;
    entry->is_own = entry->was_sent = is_own;
    entry->is_holding = is_pending;
    while (entry->origin < queue->node_count &&
           strcmp(find->node, queue->run->nodes.endpoints[entry->origin].url) != 0)
        entry->origin++;
    for (size_t i = 0; !is_pending && i < queue->node_count; i++)
        entry->deliveries[i] = (struct delivery){.due = CLOCK_NEVER, .tries = 1, .fate = *fate};

    pthread_mutex_lock(&queue->lock);
    if (!is_pending && find_entry(queue, find)) {
        find_release(find);
        free(entry);
    } else {
        TAILQ_INSERT_TAIL(&queue->entries, entry, link);
        queue->entry_count++;
        queue->counts[fate->state]++;
        forget_old(queue);
        pthread_cond_broadcast(&queue->changed);
    }
    pthread_mutex_unlock(&queue->lock);
}

void queue_add(struct queue *queue, const struct find *find)
{
    const struct fate pending = {.state = STATUS_BLOCK_PENDING};
    journal_writer_note(queue->journal_writer, find, &pending, -1);
    journal_writer_await(queue->journal_writer, find, clock_now() + JOURNAL_WAIT);
    enter(queue, find, &pending, true);
}

void queue_restore(struct queue *queue, const struct find *find, const struct fate *fate, int file)
{
    if (fate->state == STATUS_BLOCK_PENDING) {
        journal_writer_note(queue->journal_writer, find, fate, file);
        dispatch_hold(queue->run->dispatch, &find->parent);
    }
    enter(queue, find, fate, false);
}

/* First tries go first, in the order found, since each block may build on the last. Then come the
 * retries of pending blocks, and last those of blocks that another node has settled. */
static struct entry *next_due(struct queue *queue, size_t node, double now)
{
    struct entry *urgent = NULL;
    struct entry *next = NULL;
    for (struct entry *entry = TAILQ_FIRST(&queue->entries); entry;
         entry = TAILQ_NEXT(entry, link)) {
        const struct delivery *delivery = &entry->deliveries[node];
        if (delivery->tries == 0)
            return entry;
        if (delivery->due <= now && entry->fate.state == STATUS_BLOCK_PENDING &&
            (!urgent || delivery->due < urgent->deliveries[node].due))
            urgent = entry;
        if (!next || delivery->due < next->deliveries[node].due)
            next = entry;
    }
    return urgent ? urgent : next;
}

bool queue_next_attempt(struct queue *queue, struct attempt *attempt, size_t node, double deadline)
{
    pthread_mutex_lock(&queue->lock);
    struct entry *entry;
    double due;
    for (;;) {
        double now = clock_now();
        entry = next_due(queue, node, now);
        due = entry ? entry->deliveries[node].due : CLOCK_NEVER;
        if (due <= now || deadline <= now)
            break;
        clock_wait(&queue->changed, &queue->lock, fmin(due, deadline));
    }
    bool is_due = entry && due <= clock_now();
    if (is_due)
        *attempt = (struct attempt){.find = find_hold(entry->find),
                                    .node = node,
                                    .is_trusted = entry->is_own && entry->origin == node &&
                                                  !entry->deliveries[node].is_foreign,
                                    .is_settled = entry->fate.state != STATUS_BLOCK_PENDING,
                                    .is_unasked = !entry->was_sent};
    pthread_mutex_unlock(&queue->lock);
    return is_due;
}

static void change_fate(struct queue *queue, struct entry *entry, const struct fate *fate)
{
    const struct find *find = entry->find;
    queue->counts[entry->fate.state]--;
    queue->counts[fate->state]++;
    entry->fate = *fate;
    journal_writer_note(queue->journal_writer, find, fate, -1);

    const char *advice = failover_chain(queue->run->failover)->chain.advice;
    bool is_rejected = fate->state == STATUS_BLOCK_REJECTED;
    bool is_good = fate->state == STATUS_BLOCK_ACCEPTED || fate->state == STATUS_BLOCK_MATURED;
    enum log_level level = is_rejected ? LOG_LEVEL_ERROR : LOG_LEVEL_WARN;
    if (is_good)
        level = is_generating(queue) ? LOG_LEVEL_DEBUG : LOG_LEVEL_INFO;
    log_write(level, "block %s at height %u %s: %s%s%s", block_display(find->id.bytes).text,
              find->height, status_block_state_name(fate->state),
              is_good ? find->reward_text.text : fate->reason.text,
              is_rejected && advice[0] ? "; " : "", is_rejected ? advice : "");
}

/* What a first verdict means for the run as a whole. */
static void count_verdict(struct queue *queue, const struct entry *entry)
{
    uint64_t total = queue->run->options->block_count;
    if (entry->fate.state == STATUS_BLOCK_REJECTED && entry->is_own) {
        if (is_generating(queue)) {
            miner_end(queue->run, EXIT_REJECTED);
        } else if (++queue->rejections == REJECTIONS_MAX) {
            log_error("stopping: the node rejected %d blocks in a row; try `adit check`",
                      REJECTIONS_MAX);
            miner_end(queue->run, EXIT_REJECTED);
        }
    }
    if (entry->fate.state != STATUS_BLOCK_ACCEPTED)
        return;
    queue->rejections = 0;
    if (!is_generating(queue) || !entry->was_sent || queue->generated == total)
        return;
    if (!log_print(block_display(entry->find->id.bytes).text)) {
        log_error("cannot write to stdout: %s", strerror(errno));
        miner_end(queue->run, EXIT_SYSTEM);
    } else if (++queue->generated == total) {
        miner_end(queue->run, EXIT_DONE);
    }
}

static bool is_premature(const struct queue *queue, const struct entry *entry)
{
    for (size_t i = 0; i < queue->node_count; i++)
        if (entry->deliveries[i].is_premature)
            return true;
    return false;
}

static void settle(struct queue *queue, struct entry *entry, size_t node)
{
    struct fate fate = delivery_decide(entry->deliveries, queue->node_count, entry->origin);
    bool is_settled = fate.state != STATUS_BLOCK_PENDING;
    if (is_settled) {
        change_fate(queue, entry, &fate);
        count_verdict(queue, entry);
    }
    if (fate.state == STATUS_BLOCK_ACCEPTED)
        dispatch_note_win(queue->run->dispatch, node, entry->find->height);
    if (!entry->is_holding)
        return;
    /* `mine` does not wait for nodes that are down to overrule bad news, and no run waits for an
     * old block that has no chain to build on. */
    const struct delivery *latest = &entry->deliveries[node];
    bool is_tried = has_been_tried(queue, entry);
    if (is_settled ||
        (is_tried && latest->fate.state != STATUS_BLOCK_PENDING && !is_generating(queue))) {
        entry->is_holding = false;
        dispatch_resume(queue->run->dispatch, &entry->find->parent);
    } else if (!entry->is_own && is_premature(queue, entry)) {
        dispatch_set_dormant(queue->run->dispatch, &entry->find->parent, is_tried);
    } else if (is_generating(queue) && clock_now() > entry->since + RETRY_GENERATE) {
        log_error("giving up: no node has given a verdict for %d s", RETRY_GENERATE);
        miner_end(queue->run, EXIT_NODE);
    }
}

void queue_report(struct queue *queue, const struct attempt *attempt)
{
    pthread_mutex_lock(&queue->lock);
    struct entry *entry = find_entry(queue, attempt->find);
    if (entry) {
        delivery_record(&entry->deliveries[attempt->node], attempt, clock_now());
        entry->was_sent |= attempt->result == ATTEMPT_VERDICT || attempt->result == ATTEMPT_SENT;
        if (entry->fate.state == STATUS_BLOCK_PENDING)
            settle(queue, entry, attempt->node);
        pthread_cond_broadcast(&queue->changed);
    }
    pthread_mutex_unlock(&queue->lock);
    find_release(attempt->find);
}

void queue_note_tip(struct queue *queue, size_t node, const struct block_id *tip)
{
    pthread_mutex_lock(&queue->lock);
    for (struct entry *entry = TAILQ_FIRST(&queue->entries); entry;
         entry = TAILQ_NEXT(entry, link)) {
        struct delivery *delivery = &entry->deliveries[node];
        if (!delivery->is_premature || !block_id_equal(&entry->find->parent, tip))
            continue;
        *delivery = (struct delivery){0};
        entry->since = clock_now();
        dispatch_set_dormant(queue->run->dispatch, tip, false);
        pthread_cond_broadcast(&queue->changed);
    }
    pthread_mutex_unlock(&queue->lock);
}

size_t queue_watched(struct queue *queue, struct queue_item items[QUEUE_WATCHED])
{
    size_t count = 0;
    pthread_mutex_lock(&queue->lock);
    for (struct entry *entry = TAILQ_LAST(&queue->entries, entries); entry && count < QUEUE_WATCHED;
         entry = TAILQ_PREV(entry, entries, link))
        if (entry->fate.state != STATUS_BLOCK_PENDING && entry->fate.state != STATUS_BLOCK_MATURED)
            items[count++] = (struct queue_item){find_hold(entry->find), entry->fate};
    pthread_mutex_unlock(&queue->lock);
    return count;
}

void queue_revise(struct queue *queue, const struct find *find, const struct fate *fate)
{
    pthread_mutex_lock(&queue->lock);
    struct entry *entry = find_entry(queue, find);
    if (entry && entry->fate.state != STATUS_BLOCK_PENDING && entry->fate.state != fate->state) {
        change_fate(queue, entry, fate);
        if (fate->state == STATUS_BLOCK_PENDING) {
            memset(entry->deliveries, 0, sizeof entry->deliveries);
            entry->is_own = false;
            entry->is_holding = true;
            dispatch_hold(queue->run->dispatch, &find->parent);
            pthread_cond_broadcast(&queue->changed);
        }
    }
    pthread_mutex_unlock(&queue->lock);
}

void queue_describe(struct queue *queue, struct status_snapshot *snapshot)
{
    pthread_mutex_lock(&queue->lock);
    memcpy(snapshot->blocks, queue->counts, sizeof snapshot->blocks);
    snapshot->generate_done = queue->generated;
    snapshot->generate_total = is_generating(queue) ? queue->run->options->block_count : 0;
    snapshot->find_count = 0;
    for (struct entry *entry = TAILQ_LAST(&queue->entries, entries);
         entry && snapshot->find_count < STATUS_FINDS_MAX;
         entry = TAILQ_PREV(entry, entries, link)) {
        const struct find *find = entry->find;
        struct status_find *shown = &snapshot->finds[snapshot->find_count++];
        *shown = (struct status_find){
            .height = find->height, .state = entry->fate.state, .time = find->time};
        log_clean(shown->id, sizeof shown->id, block_display(find->id.bytes).text);
        log_clean(shown->reward, sizeof shown->reward, find->reward_text.text);
    }
    pthread_mutex_unlock(&queue->lock);
}

bool queue_finish(struct queue *queue, double seconds)
{
    double start = clock_now();
    pthread_mutex_lock(&queue->lock);
    for (struct entry *entry = TAILQ_FIRST(&queue->entries); entry;) {
        if (has_been_tried(queue, entry))
            entry = TAILQ_NEXT(entry, link);
        else if (clock_wait(&queue->changed, &queue->lock, start + seconds * 2 / 3))
            entry = TAILQ_FIRST(&queue->entries);
        else
            break;
    }
    /* The lock stays taken: no verdict may come, or be printed, that the journal would miss. */
    journal_writer_finish(queue->journal_writer, start + seconds);
    return is_generating(queue) && queue->generated == queue->run->options->block_count;
}
