#include "src/journal/writer.h"

#include "src/journal/store.h"
#include "src/util/clock.h"
#include "src/util/log.h"
#include "src/util/thread.h"

#include <stdlib.h>
#include <sys/queue.h>
#include <unistd.h>

enum {
    BACKLOG_MAX = 256, /* settled blocks that may wait for a disk; pending ones always do */
    PRUNE_EVERY = 100, /* regtest records */
};

/* A regtest block is usually settled sooner than this, and is then not worth a flush. */
static const double REGTEST_SYNC_DELAY = 0.05;
static const double RETRY_DELAY = 1;

/* A block that is pending, or whose last outcome is not yet on disk. */
struct entry {
    TAILQ_ENTRY(entry) link;
    const struct found_block *block;
    struct outcome outcome;
    int file;
    bool is_written; /* the present outcome is */
    bool is_safe;    /* the block has a record */
    bool has_failed; /* the last try did */
    double due;      /* for the write or, after that, the flush */
};

struct journal_writer {
    pthread_mutex_t lock;
    pthread_cond_t changed;
    TAILQ_HEAD(, entry) entries;
    size_t entry_count;
    /* The thread's own. */
    const char *root;
    bool is_failing;
    unsigned regtest_count;
};

static struct entry *entry_for(struct journal_writer *writer, const struct found_block *block)
{
    for (struct entry *entry = TAILQ_FIRST(&writer->entries); entry;
         entry = TAILQ_NEXT(entry, link))
        if (block_id_equal(&entry->block->id, &block->id))
            return entry;
    return NULL;
}

/* Writes go before flushes, which take far longer. */
static struct entry *next_entry(struct journal_writer *writer, double now)
{
    struct entry *next = NULL;
    for (struct entry *entry = TAILQ_FIRST(&writer->entries); entry;
         entry = TAILQ_NEXT(entry, link)) {
        if (!entry->is_written && entry->due <= now)
            return entry;
        if (!next || entry->due < next->due)
            next = entry;
    }
    return next;
}

static void remove_entry(struct journal_writer *writer, struct entry *entry)
{
    TAILQ_REMOVE(&writer->entries, entry, link);
    writer->entry_count--;
    if (entry->file >= 0)
        close(entry->file);
    found_block_release(entry->block);
    free(entry);
}

static void note_health(struct journal_writer *writer, bool ok, const struct error *error)
{
    if (!ok && !writer->is_failing)
        log_warn("the journal fails: %s; blocks are still submitted, but would not outlast a "
                 "restart: free some space, or change --state-dir",
                 error->text);
    writer->is_failing = !ok;
}

/* The entry's next step, on a copy and without the lock. */
static bool use_disk(struct journal_writer *writer, struct entry *copy)
{
    enum journal_folder folder = journal_folder(copy->block, copy->outcome.state);
    struct error error;
    bool ok = copy->is_written
                  ? journal_sync(&error, writer->root, folder, copy->file)
                  : journal_store(&copy->file, &error, writer->root, copy->block, &copy->outcome);
    note_health(writer, ok, &error);
    if (ok && folder == JOURNAL_REGTEST && writer->regtest_count++ % PRUNE_EVERY == 0)
        journal_prune(writer->root);
    return ok;
}

static void advance(struct journal_writer *writer, struct entry *entry)
{
    struct entry copy = *entry;
    pthread_mutex_unlock(&writer->lock);
    bool ok = use_disk(writer, &copy);
    pthread_mutex_lock(&writer->lock);

    entry->file = copy.file;
    entry->is_safe |= ok;
    entry->has_failed = !ok;
    if (entry->outcome.state != copy.outcome.state)
        return; /* a new outcome came meanwhile, and is due */

    bool is_pending = entry->outcome.state == BLOCK_PENDING;
    bool is_regtest = journal_folder(entry->block, BLOCK_ACCEPTED) == JOURNAL_REGTEST;
    bool is_done = ok && (copy.is_written || (is_regtest && !is_pending));
    entry->is_written |= ok;
    if (!is_pending && (is_done || (!ok && writer->entry_count > BACKLOG_MAX / 2)))
        remove_entry(writer, entry);
    else if (is_done)
        entry->due = CLOCK_NEVER;
    else
        entry->due = clock_now() + (!ok ? RETRY_DELAY : is_regtest ? REGTEST_SYNC_DELAY : 0);
}

static void *run(void *argument)
{
    struct journal_writer *writer = argument;
    /* A fault is better heard of now than on the day of a block. */
    struct error error;
    note_health(writer, journal_prepare(&error, writer->root), &error);
    pthread_mutex_lock(&writer->lock);
    for (;;) {
        double now = clock_now();
        struct entry *entry = next_entry(writer, now);
        if (entry && entry->due <= now) {
            advance(writer, entry);
            pthread_cond_broadcast(&writer->changed);
        } else {
            clock_wait(&writer->changed, &writer->lock, entry ? entry->due : CLOCK_NEVER);
        }
    }
    return NULL;
}

struct journal_writer *journal_writer_start(struct error *error, const char *root)
{
    struct journal_writer *writer = malloc(sizeof *writer);
    if (!writer) {
        error_format(error, "out of memory");
        return NULL;
    }
    *writer = (struct journal_writer){
        .lock = PTHREAD_MUTEX_INITIALIZER, .changed = PTHREAD_COND_INITIALIZER, .root = root};
    TAILQ_INIT(&writer->entries);
    if (thread_start(error, "journal_writer", run, writer))
        return writer;
    free(writer);
    return NULL;
}

void journal_writer_note(struct journal_writer *writer, const struct found_block *block,
                         const struct outcome *outcome, int file)
{
    pthread_mutex_lock(&writer->lock);
    struct entry *entry = entry_for(writer, block);
    bool has_room = outcome->state == BLOCK_PENDING || writer->entry_count < BACKLOG_MAX;
    if (!entry && has_room && (entry = malloc(sizeof *entry))) {
        *entry =
            (struct entry){.block = found_block_hold(block), .file = file, .is_safe = file >= 0};
        TAILQ_INSERT_TAIL(&writer->entries, entry, link);
        writer->entry_count++;
    } else if (file >= 0) {
        close(file);
    }
    if (entry) {
        entry->outcome = *outcome;
        entry->is_written = entry->has_failed = false;
        entry->due = 0;
        pthread_cond_broadcast(&writer->changed);
    }
    pthread_mutex_unlock(&writer->lock);
}

void journal_writer_await(struct journal_writer *writer, const struct found_block *block,
                          double deadline)
{
    pthread_mutex_lock(&writer->lock);
    for (const struct entry *entry; (entry = entry_for(writer, block));)
        if (entry->is_safe || entry->has_failed ||
            !clock_wait(&writer->changed, &writer->lock, deadline))
            break;
    pthread_mutex_unlock(&writer->lock);
}

/* Makes all that is left due at once. False if nothing is. */
static bool hurry(struct journal_writer *writer)
{
    bool is_busy = false;
    for (struct entry *entry = TAILQ_FIRST(&writer->entries); entry;
         entry = TAILQ_NEXT(entry, link))
        if (!isinf(entry->due) && !entry->has_failed) {
            entry->due = 0;
            is_busy = true;
        }
    pthread_cond_broadcast(&writer->changed);
    return is_busy;
}

void journal_writer_finish(struct journal_writer *writer, double deadline)
{
    pthread_mutex_lock(&writer->lock);
    while (hurry(writer) && clock_wait(&writer->changed, &writer->lock, deadline))
        continue;
    for (struct entry *entry = TAILQ_FIRST(&writer->entries); entry;
         entry = TAILQ_NEXT(entry, link)) {
        if (entry->outcome.state != BLOCK_PENDING)
            continue;
        struct block_display id = block_display(entry->block->id.bytes);
        if (entry->is_safe) {
            log_warn("block %s is still pending; the next run submits it again", id.text);
        } else {
            log_error("block %s is neither submitted nor in the journal; pass the hex on the next "
                      "line to the node's submitblock",
                      id.text);
            log_block_hex(entry->block->hex);
        }
    }
    pthread_mutex_unlock(&writer->lock);
}
