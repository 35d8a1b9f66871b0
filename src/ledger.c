#include "src/ledger.h"

#include "src/clock.h"
#include "src/log.h"
#include "src/patience.h"
#include "src/roster.h"
#include "src/scribe.h"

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

struct ledger {
    pthread_mutex_t lock;
    pthread_cond_t changed;
    const struct run *run;
    size_t node_count;
    struct scribe *scribe;
    TAILQ_HEAD(entries, entry) entries; /* oldest first */
    size_t entry_count;
    uint64_t counts[STATUS_BLOCK_STATES];
    uint64_t generated;
    unsigned rejections; /* in a row */
};

struct ledger *ledger_open(struct error *error, const struct run *run)
{
    struct ledger *ledger = malloc(sizeof *ledger);
    if (!ledger) {
        error_format(error, "out of memory");
        return NULL;
    }
    *ledger = (struct ledger){.lock = PTHREAD_MUTEX_INITIALIZER,
                              .changed = PTHREAD_COND_INITIALIZER,
                              .run = run,
                              .node_count = run->nodes.count,
                              .scribe = scribe_start(error, run->options->state_dir)};
    TAILQ_INIT(&ledger->entries);
    if (ledger->scribe)
        return ledger;
    free(ledger);
    return NULL;
}

static bool is_generating(const struct ledger *ledger)
{
    return ledger->run->options->command == OPTIONS_GENERATE;
}

static struct entry *find_entry(struct ledger *ledger, const struct find *find)
{
    struct entry *entry = TAILQ_LAST(&ledger->entries, entries);
    while (entry && !block_id_equal(&entry->find->id, &find->id))
        entry = TAILQ_PREV(entry, entries, link);
    return entry;
}

static bool has_been_tried(const struct ledger *ledger, const struct entry *entry)
{
    for (size_t i = 0; i < ledger->node_count; i++)
        if (entry->deliveries[i].tries == 0)
            return false;
    return true;
}

static void forget_old(struct ledger *ledger)
{
    struct entry *next = TAILQ_FIRST(&ledger->entries);
    while (next && ledger->entry_count > LEDGER_WATCHED + ledger->counts[STATUS_BLOCK_PENDING]) {
        struct entry *entry = next;
        next = TAILQ_NEXT(entry, link);
        if (entry->fate.state == STATUS_BLOCK_PENDING)
            continue;
        if (!has_been_tried(ledger, entry) && ledger->entry_count <= BACKLOG_MAX)
            return;
        TAILQ_REMOVE(&ledger->entries, entry, link);
        ledger->entry_count--;
        find_release(entry->find);
        free(entry);
    }
}

/* A settled find is older than this run's, and needs no delivery. */
static void enter(struct ledger *ledger, const struct find *find, const struct fate *fate,
                  bool is_own)
{
    struct entry *entry = calloc(1, sizeof *entry);
    if (!entry) {
        log_error("out of memory for block %s", block_display(find->id.bytes).text);
        run_end(ledger->run, EXIT_SYSTEM);
        return;
    }
    bool is_pending = fate->state == STATUS_BLOCK_PENDING;
    entry->find = find_hold(find);
    entry->since = clock_now();
    entry->fate = *fate;
    entry->is_own = entry->was_sent = is_own;
    entry->is_holding = is_pending;
    while (entry->origin < ledger->node_count &&
           strcmp(find->node, ledger->run->nodes.endpoints[entry->origin].url) != 0)
        entry->origin++;
    for (size_t i = 0; !is_pending && i < ledger->node_count; i++)
        entry->deliveries[i] = (struct delivery){.due = CLOCK_NEVER, .tries = 1, .fate = *fate};

    pthread_mutex_lock(&ledger->lock);
    if (!is_pending && find_entry(ledger, find)) {
        find_release(find);
        free(entry);
    } else {
        TAILQ_INSERT_TAIL(&ledger->entries, entry, link);
        ledger->entry_count++;
        ledger->counts[fate->state]++;
        forget_old(ledger);
        pthread_cond_broadcast(&ledger->changed);
    }
    pthread_mutex_unlock(&ledger->lock);
}

void ledger_add(struct ledger *ledger, const struct find *find)
{
    const struct fate pending = {.state = STATUS_BLOCK_PENDING};
    scribe_note(ledger->scribe, find, &pending, -1);
    scribe_await(ledger->scribe, find, clock_now() + JOURNAL_WAIT);
    enter(ledger, find, &pending, true);
}

void ledger_restore(struct ledger *ledger, const struct find *find, const struct fate *fate,
                    int file)
{
    if (fate->state == STATUS_BLOCK_PENDING) {
        scribe_note(ledger->scribe, find, fate, file);
        dispatch_hold(ledger->run->dispatch, &find->parent);
    }
    enter(ledger, find, fate, false);
}

/* First tries go first, in the order found, since each block may build on the last. Then come the
 * retries of pending blocks, and last those of blocks that another node has settled. */
static struct entry *next_due(struct ledger *ledger, size_t node, double now)
{
    struct entry *urgent = NULL;
    struct entry *next = NULL;
    for (struct entry *entry = TAILQ_FIRST(&ledger->entries); entry;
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

bool ledger_next_errand(struct ledger *ledger, struct errand *errand, size_t node, double deadline)
{
    pthread_mutex_lock(&ledger->lock);
    struct entry *entry;
    double due;
    for (;;) {
        double now = clock_now();
        entry = next_due(ledger, node, now);
        due = entry ? entry->deliveries[node].due : CLOCK_NEVER;
        if (due <= now || deadline <= now)
            break;
        clock_wait(&ledger->changed, &ledger->lock, fmin(due, deadline));
    }
    bool is_due = entry && due <= clock_now();
    if (is_due)
        *errand = (struct errand){.find = find_hold(entry->find),
                                  .node = node,
                                  .is_trusted = entry->is_own && entry->origin == node &&
                                                !entry->deliveries[node].is_foreign,
                                  .is_settled = entry->fate.state != STATUS_BLOCK_PENDING,
                                  .is_unasked = !entry->was_sent};
    pthread_mutex_unlock(&ledger->lock);
    return is_due;
}

static void change_fate(struct ledger *ledger, struct entry *entry, const struct fate *fate)
{
    const struct find *find = entry->find;
    ledger->counts[entry->fate.state]--;
    ledger->counts[fate->state]++;
    entry->fate = *fate;
    scribe_note(ledger->scribe, find, fate, -1);

    const char *advice = roster_chain(ledger->run->roster)->chain.advice;
    bool is_rejected = fate->state == STATUS_BLOCK_REJECTED;
    bool is_good = fate->state == STATUS_BLOCK_ACCEPTED || fate->state == STATUS_BLOCK_MATURED;
    enum log_level level = is_rejected ? LOG_LEVEL_ERROR : LOG_LEVEL_WARN;
    if (is_good)
        level = is_generating(ledger) ? LOG_LEVEL_DEBUG : LOG_LEVEL_INFO;
    log_write(level, "block %s at height %u %s: %s%s%s", block_display(find->id.bytes).text,
              find->height, status_block_state_name(fate->state),
              is_good ? find->reward_text.text : fate->reason.text,
              is_rejected && advice[0] ? "; " : "", is_rejected ? advice : "");
}

/* What a first verdict means for the run as a whole. */
static void count_verdict(struct ledger *ledger, const struct entry *entry)
{
    uint64_t total = ledger->run->options->block_count;
    if (entry->fate.state == STATUS_BLOCK_REJECTED && entry->is_own) {
        if (is_generating(ledger)) {
            run_end(ledger->run, EXIT_REJECTED);
        } else if (++ledger->rejections == REJECTIONS_MAX) {
            log_error("stopping: the node rejected %d blocks in a row; try `adit check`",
                      REJECTIONS_MAX);
            run_end(ledger->run, EXIT_REJECTED);
        }
    }
    if (entry->fate.state != STATUS_BLOCK_ACCEPTED)
        return;
    ledger->rejections = 0;
    if (!is_generating(ledger) || !entry->was_sent || ledger->generated == total)
        return;
    if (!log_print(block_display(entry->find->id.bytes).text)) {
        log_error("cannot write to stdout: %s", strerror(errno));
        run_end(ledger->run, EXIT_SYSTEM);
    } else if (++ledger->generated == total) {
        run_end(ledger->run, EXIT_DONE);
    }
}

static bool is_premature(const struct ledger *ledger, const struct entry *entry)
{
    for (size_t i = 0; i < ledger->node_count; i++)
        if (entry->deliveries[i].is_premature)
            return true;
    return false;
}

static void settle(struct ledger *ledger, struct entry *entry, size_t node)
{
    struct fate fate = delivery_decide(entry->deliveries, ledger->node_count, entry->origin);
    bool is_settled = fate.state != STATUS_BLOCK_PENDING;
    if (is_settled) {
        change_fate(ledger, entry, &fate);
        count_verdict(ledger, entry);
    }
    if (fate.state == STATUS_BLOCK_ACCEPTED)
        dispatch_note_win(ledger->run->dispatch, node, entry->find->height);
    if (!entry->is_holding)
        return;
    /* `mine` does not wait for nodes that are down to overrule bad news, and no run waits for an
     * old block that has no chain to build on. */
    const struct delivery *latest = &entry->deliveries[node];
    bool is_tried = has_been_tried(ledger, entry);
    if (is_settled ||
        (is_tried && latest->fate.state != STATUS_BLOCK_PENDING && !is_generating(ledger))) {
        entry->is_holding = false;
        dispatch_resume(ledger->run->dispatch, &entry->find->parent);
    } else if (!entry->is_own && is_premature(ledger, entry)) {
        dispatch_set_dormant(ledger->run->dispatch, &entry->find->parent, is_tried);
    } else if (is_generating(ledger) && clock_now() > entry->since + PATIENCE_GENERATE) {
        log_error("giving up: no node has given a verdict for %d s", PATIENCE_GENERATE);
        run_end(ledger->run, EXIT_NODE);
    }
}

void ledger_report(struct ledger *ledger, const struct errand *errand)
{
    pthread_mutex_lock(&ledger->lock);
    struct entry *entry = find_entry(ledger, errand->find);
    if (entry) {
        delivery_record(&entry->deliveries[errand->node], errand, clock_now());
        entry->was_sent |= errand->result == ERRAND_VERDICT || errand->result == ERRAND_SENT;
        if (entry->fate.state == STATUS_BLOCK_PENDING)
            settle(ledger, entry, errand->node);
        pthread_cond_broadcast(&ledger->changed);
    }
    pthread_mutex_unlock(&ledger->lock);
    find_release(errand->find);
}

void ledger_note_tip(struct ledger *ledger, size_t node, const struct block_id *tip)
{
    pthread_mutex_lock(&ledger->lock);
    for (struct entry *entry = TAILQ_FIRST(&ledger->entries); entry;
         entry = TAILQ_NEXT(entry, link)) {
        struct delivery *delivery = &entry->deliveries[node];
        if (!delivery->is_premature || !block_id_equal(&entry->find->parent, tip))
            continue;
        *delivery = (struct delivery){0};
        entry->since = clock_now();
        dispatch_set_dormant(ledger->run->dispatch, tip, false);
        pthread_cond_broadcast(&ledger->changed);
    }
    pthread_mutex_unlock(&ledger->lock);
}

size_t ledger_watched(struct ledger *ledger, struct ledger_item items[LEDGER_WATCHED])
{
    size_t count = 0;
    pthread_mutex_lock(&ledger->lock);
    for (struct entry *entry = TAILQ_LAST(&ledger->entries, entries);
         entry && count < LEDGER_WATCHED; entry = TAILQ_PREV(entry, entries, link))
        if (entry->fate.state != STATUS_BLOCK_PENDING && entry->fate.state != STATUS_BLOCK_MATURED)
            items[count++] = (struct ledger_item){find_hold(entry->find), entry->fate};
    pthread_mutex_unlock(&ledger->lock);
    return count;
}

void ledger_revise(struct ledger *ledger, const struct find *find, const struct fate *fate)
{
    pthread_mutex_lock(&ledger->lock);
    struct entry *entry = find_entry(ledger, find);
    if (entry && entry->fate.state != STATUS_BLOCK_PENDING && entry->fate.state != fate->state) {
        change_fate(ledger, entry, fate);
        if (fate->state == STATUS_BLOCK_PENDING) {
            memset(entry->deliveries, 0, sizeof entry->deliveries);
            entry->is_own = false;
            entry->is_holding = true;
            dispatch_hold(ledger->run->dispatch, &find->parent);
            pthread_cond_broadcast(&ledger->changed);
        }
    }
    pthread_mutex_unlock(&ledger->lock);
}

void ledger_describe(struct ledger *ledger, struct status_snapshot *snapshot)
{
    pthread_mutex_lock(&ledger->lock);
    memcpy(snapshot->blocks, ledger->counts, sizeof snapshot->blocks);
    snapshot->generate_done = ledger->generated;
    snapshot->generate_total = is_generating(ledger) ? ledger->run->options->block_count : 0;
    snapshot->find_count = 0;
    for (struct entry *entry = TAILQ_LAST(&ledger->entries, entries);
         entry && snapshot->find_count < STATUS_FINDS_MAX;
         entry = TAILQ_PREV(entry, entries, link)) {
        const struct find *find = entry->find;
        struct status_find *shown = &snapshot->finds[snapshot->find_count++];
        *shown = (struct status_find){
            .height = find->height, .state = entry->fate.state, .time = find->time};
        log_clean(shown->id, sizeof shown->id, block_display(find->id.bytes).text);
        log_clean(shown->reward, sizeof shown->reward, find->reward_text.text);
    }
    pthread_mutex_unlock(&ledger->lock);
}

bool ledger_finish(struct ledger *ledger, double seconds)
{
    double start = clock_now();
    pthread_mutex_lock(&ledger->lock);
    for (struct entry *entry = TAILQ_FIRST(&ledger->entries); entry;) {
        if (has_been_tried(ledger, entry))
            entry = TAILQ_NEXT(entry, link);
        else if (clock_wait(&ledger->changed, &ledger->lock, start + seconds * 2 / 3))
            entry = TAILQ_FIRST(&ledger->entries);
        else
            break;
    }
    /* The lock stays taken: no verdict may come, or be printed, that the journal would miss. */
    scribe_finish(ledger->scribe, start + seconds);
    return is_generating(ledger) && ledger->generated == ledger->run->options->block_count;
}
