#include "src/submit/queue.h"

#include "src/util/clock.h"

#include <stdlib.h>
#include <string.h>

enum {
    BACKLOG_MAX = 1024, /* blocks that may wait for a slow node's first try */
    FINAL_DEPTH = 100,  /* blocks; on some chains a reward matures while it can still be lost */
    BACKGROUND_MAX =
        2, /* open calls at a node for blocks that are not racing; it has few threads */
};

/* Seconds after which a call that is still open holds up no other. */
static const double STALL = 0.25;

void queue_init(struct queue *queue, size_t node_count,
                void (*on_news)(void *context, const struct submit_news *news), void *context)
{
    *queue = (struct queue){
        .node_count = node_count, .audit_node = node_count, .on_news = on_news, .context = context};
    TAILQ_INIT(&queue->entries);
}

static struct queue_entry *first(const struct queue *queue)
{
    return TAILQ_FIRST(&queue->entries);
}

static struct queue_entry *entry_of(const struct queue *queue, const struct block_id *id)
{
    struct queue_entry *entry = TAILQ_LAST(&queue->entries, queue_entries);
    while (entry && !block_id_equal(&entry->block->id, id))
        entry = TAILQ_PREV(entry, queue_entries, link);
    return entry;
}

const struct queue_entry *queue_find(const struct queue *queue, const struct block_id *id)
{
    return entry_of(queue, id);
}

static bool is_pending(const struct queue_entry *entry)
{
    return entry->outcome.state == BLOCK_PENDING;
}

static bool is_tried(const struct queue *queue, const struct queue_entry *entry)
{
    for (size_t i = 0; i < queue->node_count; i++)
        if (entry->submissions[i].tries == 0)
            return false;
    return true;
}

static bool has_open_call(const struct queue *queue, const struct queue_entry *entry)
{
    for (size_t i = 0; i < queue->node_count; i++)
        if (entry->calls[i].is_open)
            return true;
    return false;
}

static void forget_old(struct queue *queue)
{
    struct queue_entry *next = first(queue);
    while (next && queue->entry_count > QUEUE_AUDITED + queue->counts[BLOCK_PENDING]) {
        struct queue_entry *entry = next;
        next = TAILQ_NEXT(entry, link);
        if (is_pending(entry))
            continue;
        if (!is_tried(queue, entry) && queue->entry_count <= BACKLOG_MAX)
            return;
        if (has_open_call(queue, entry))
            continue;
        TAILQ_REMOVE(&queue->entries, entry, link);
        queue->entry_count--;
        found_block_release(entry->block);
        free(entry);
    }
}

bool queue_add(struct queue *queue, const struct found_block *block, const struct outcome *outcome,
               enum queue_finder finder, size_t origin, double now)
{
    struct queue_entry *entry = malloc(sizeof *entry);
    if (!entry)
        return false;
    *entry = (struct queue_entry){.block = found_block_hold(block),
                                  .outcome = *outcome,
                                  .finder = finder,
                                  .origin = origin,
                                  .since = now,
                                  .was_sent = finder != QUEUE_EARLIER_RUN,
                                  .needs_audit = outcome->state != BLOCK_PENDING};
    for (size_t i = 0; !is_pending(entry) && i < queue->node_count; i++)
        entry->submissions[i] = (struct submission){.due = CLOCK_NEVER, .tries = 1};
    TAILQ_INSERT_TAIL(&queue->entries, entry, link);
    queue->entry_count++;
    queue->counts[outcome->state]++;
    forget_old(queue);
    return true;
}

/* Whether every moment counts: the block is new, or would extend the node's chain. */
static bool is_racing(const struct queue *queue, const struct queue_entry *entry, size_t node)
{
    bool is_new = entry->finder != QUEUE_EARLIER_RUN && entry->submissions[node].tries == 0;
    return is_pending(entry) &&
           (is_new || block_id_equal(&entry->block->parent, &queue->tips[node]));
}

/* A racing block waits only for its own parent to reach the node, and not for long. */
static double racing_due(const struct queue *queue, const struct queue_entry *entry, size_t node)
{
    const struct queue_entry *parent = entry_of(queue, &entry->block->parent);
    bool is_parent_on_its_way = parent && parent->submissions[node].tries == 0;
    return fmax(entry->submissions[node].due, is_parent_on_its_way ? entry->since + STALL : 0);
}

/* The other calls go one at a time, except beside one that has stalled. */
static double background_opening(const struct queue *queue, size_t node)
{
    double opening = 0;
    unsigned count = 0;
    for (struct queue_entry *entry = first(queue); entry; entry = TAILQ_NEXT(entry, link)) {
        if (!entry->calls[node].is_open)
            continue;
        opening = fmax(opening, entry->calls[node].since + STALL);
        count += !entry->calls[node].is_racing;
    }
    return count < BACKGROUND_MAX ? opening : CLOCK_NEVER;
}

static bool is_audit(const struct queue *queue, const struct queue_entry *entry, size_t node)
{
    return entry->needs_audit && node == queue->audit_node && isinf(entry->submissions[node].due);
}

/* Racing blocks come first. The rest go by how long they have been due: first tries in the order
 * found, since each block may build on the last, and audits when nothing else is. */
bool queue_next(struct queue *queue, struct attempt *attempt, double *due, size_t node, double now)
{
    double opening = background_opening(queue, node);
    struct queue_entry *next = NULL;
    double next_rank = CLOCK_NEVER;
    *due = CLOCK_NEVER;
    for (struct queue_entry *entry = first(queue); entry; entry = TAILQ_NEXT(entry, link)) {
        if (entry->calls[node].is_open)
            continue;
        double rank = is_audit(queue, entry, node) ? now : entry->submissions[node].due;
        double start = fmax(rank, opening);
        if (is_racing(queue, entry, node)) {
            start = racing_due(queue, entry, node);
            rank = -CLOCK_NEVER;
        }
        *due = fmin(*due, start);
        if (start <= now && rank < next_rank) {
            next = entry;
            next_rank = rank;
        }
    }
    if (!next)
        return false;
    const struct submission *submission = &next->submissions[node];
    *attempt = (struct attempt){.block = found_block_hold(next->block),
                                .node = node,
                                .is_audit = is_audit(queue, next, node),
                                .is_first = submission->tries == 0,
                                .is_trusted = next->finder != QUEUE_EARLIER_RUN &&
                                              next->origin == node && !submission->is_foreign,
                                .is_unsent = !next->was_sent};
    next->needs_audit &= !attempt->is_audit;
    next->calls[node].is_open = true;
    next->calls[node].is_racing = is_racing(queue, next, node);
    next->calls[node].since = now;
    return true;
}

static void change_outcome(struct queue *queue, struct queue_entry *entry,
                           const struct outcome *outcome)
{
    enum block_state before = entry->outcome.state;
    if (before == outcome->state)
        return;
    queue->counts[before]--;
    queue->counts[outcome->state]++;
    entry->outcome = *outcome;
    entry->needs_audit = false;
    queue->on_news(queue->context,
                   &(struct submit_news){entry->block, &entry->outcome, before, entry->finder,
                                         entry->was_sent, entry->last_node});
}

static void decide(struct queue *queue, struct queue_entry *entry, double now)
{
    struct outcome outcome =
        verdict_decide(entry->submissions, queue->node_count, entry->origin, now);
    change_outcome(queue, entry, &outcome);
}

static struct queue_entry *end_call(struct queue *queue, const struct attempt *attempt)
{
    struct queue_entry *entry = entry_of(queue, &attempt->block->id);
    entry->calls[attempt->node].is_open = false;
    entry->last_node = attempt->node;
    found_block_release(attempt->block);
    return entry;
}

void queue_report(struct queue *queue, const struct attempt *attempt, const struct answer *answer,
                  double now)
{
    struct queue_entry *entry = end_call(queue, attempt);
    struct submission *submission = &entry->submissions[attempt->node];
    verdict_record(submission, answer, !is_pending(entry), now);
    entry->was_sent |= answer->kind == ANSWER_VERDICT || answer->kind == ANSWER_NONE ||
                       answer->kind == ANSWER_OFF_CHAIN;
    if (is_pending(entry))
        decide(queue, entry, now);
    else if (entry->outcome.state == BLOCK_REJECTED && submission->outcome.state == BLOCK_ACCEPTED)
        change_outcome(queue, entry, &submission->outcome);
}

void queue_report_audit(struct queue *queue, const struct attempt *attempt,
                        const struct rpc_place *place, unsigned maturity, double now)
{
    struct queue_entry *entry = end_call(queue, attempt);
    if (!place) {
        queue->audit_node = queue->node_count; /* until it is asked again */
        return;
    }
    if (is_pending(entry))
        return;
    struct outcome outcome = outcome_at(&entry->outcome, place, maturity);
    entry->is_final = outcome.state == BLOCK_MATURED && place->confirmations > FINAL_DEPTH;
    /* While its height is open, a block is sent again if the node has lost it, and once more if an
     * earlier run heard a rejection: the node may have been at fault. */
    bool is_rejected = entry->outcome.state == BLOCK_REJECTED;
    if (place->standing == RPC_VACANT && (is_rejected ? !entry->was_sent : !place->is_known)) {
        outcome = (struct outcome){BLOCK_PENDING, {"its height is open, so it is sent again"}};
        memset(entry->submissions, 0, sizeof entry->submissions);
        entry->finder = QUEUE_EARLIER_RUN;
        entry->since = now;
    }
    change_outcome(queue, entry, &outcome);
}

void queue_note_tip(struct queue *queue, size_t node, const struct block_id *tip)
{
    if (block_id_equal(&queue->tips[node], tip))
        return;
    queue->tips[node] = *tip;
    for (struct queue_entry *entry = first(queue); entry; entry = TAILQ_NEXT(entry, link)) {
        struct submission *submission = &entry->submissions[node];
        bool is_wanted = !isinf(submission->due) || entry->outcome.state == BLOCK_ACCEPTED;
        if (is_wanted && block_id_equal(&entry->block->parent, tip))
            *submission = (struct submission){.is_foreign = submission->is_foreign};
    }
}

void queue_audit(struct queue *queue, size_t node)
{
    queue->audit_node = node;
    size_t count = 0;
    for (struct queue_entry *entry = TAILQ_LAST(&queue->entries, queue_entries);
         entry && count < QUEUE_AUDITED; entry = TAILQ_PREV(entry, queue_entries, link)) {
        entry->needs_audit = !is_pending(entry) && !entry->is_final;
        count += entry->needs_audit;
    }
}

void queue_tick(struct queue *queue, double now)
{
    for (struct queue_entry *entry = first(queue); entry; entry = TAILQ_NEXT(entry, link)) {
        if (is_pending(entry))
            decide(queue, entry, now);
    }
}

bool queue_holds(const struct queue *queue, const struct block_id *parent, double now)
{
    if (queue->counts[BLOCK_PENDING] == 0)
        return false;
    for (struct queue_entry *entry = first(queue); entry; entry = TAILQ_NEXT(entry, link)) {
        /* Nobody waits for a node that is down to overrule bad news. */
        if (is_pending(entry) && block_id_equal(&entry->block->parent, parent) &&
            !verdict_has_bad_news(entry->submissions, queue->node_count, now))
            return true;
    }
    return false;
}

bool queue_has_accepted(const struct queue *queue, const struct block_id *parent)
{
    size_t count = 0;
    for (struct queue_entry *entry = TAILQ_LAST(&queue->entries, queue_entries);
         entry && count++ < QUEUE_AUDITED; entry = TAILQ_PREV(entry, queue_entries, link))
        if (entry->outcome.state == BLOCK_ACCEPTED && block_id_equal(&entry->block->parent, parent))
            return true;
    return false;
}

bool queue_is_tried(const struct queue *queue)
{
    for (struct queue_entry *entry = first(queue); entry; entry = TAILQ_NEXT(entry, link)) {
        if (!is_tried(queue, entry))
            return false;
    }
    return true;
}

double queue_oldest_call(const struct queue *queue)
{
    double oldest = CLOCK_NEVER;
    for (struct queue_entry *entry = first(queue); entry; entry = TAILQ_NEXT(entry, link))
        for (size_t i = 0; i < queue->node_count; i++)
            if (entry->calls[i].is_open)
                oldest = fmin(oldest, entry->calls[i].since);
    return isinf(oldest) ? 0 : oldest;
}
