#include "src/journal/writer.h"

#include "src/journal/store.h"
#include "src/util/clock.h"
#include "src/util/log.h"
#include "src/util/thread.h"

#include <stdlib.h>
#include <sys/queue.h>
#include <unistd.h>

enum {
    BACKLOG_MAX = 256, /* settled finds that may wait for a disk; pending ones always do */
    PRUNE_EVERY = 100, /* regtest records */
};

/* A regtest block is usually settled sooner than this, and is then not worth a flush. */
static const double REGTEST_SYNC_DELAY = 0.05;
static const double RETRY_DELAY = 1;

/* A find that is pending, or whose last fate is not yet on disk. */
struct page {
    TAILQ_ENTRY(page) link;
    const struct find *find;
    struct fate fate;
    int file;
    bool is_written; /* the present fate is */
    bool is_safe;    /* the block has a record */
    bool has_failed; /* the last try did */
    double due;      /* for the write or, after that, the flush */
};

struct journal_writer {
    pthread_mutex_t lock;
    pthread_cond_t changed;
    TAILQ_HEAD(, page) pages;
    size_t page_count;
    /* The thread's own. */
    const char *root;
    bool is_failing;
    unsigned regtest_count;
};

static struct page *find_page(struct journal_writer *journal_writer, const struct find *find)
{
    for (struct page *page = TAILQ_FIRST(&journal_writer->pages); page;
         page = TAILQ_NEXT(page, link))
        if (block_id_equal(&page->find->id, &find->id))
            return page;
    return NULL;
}

/* Writes go before flushes, which take far longer. */
static struct page *next_page(struct journal_writer *journal_writer, double now)
{
    struct page *next = NULL;
    for (struct page *page = TAILQ_FIRST(&journal_writer->pages); page;
         page = TAILQ_NEXT(page, link)) {
        if (!page->is_written && page->due <= now)
            return page;
        if (!next || page->due < next->due)
            next = page;
    }
    return next;
}

static void remove_page(struct journal_writer *journal_writer, struct page *page)
{
    TAILQ_REMOVE(&journal_writer->pages, page, link);
    journal_writer->page_count--;
    if (page->file >= 0)
        close(page->file);
    find_release(page->find);
    free(page);
}

static void note_health(struct journal_writer *journal_writer, bool ok, const struct error *error)
{
    if (!ok && !journal_writer->is_failing)
        log_warn("the journal fails: %s; blocks are still submitted, but would not outlast a "
                 "restart: free some space, or change --state-dir",
                 error->text);
    journal_writer->is_failing = !ok;
}

/* The page's next step, on a copy and without the lock. */
static bool use_disk(struct journal_writer *journal_writer, struct page *copy)
{
    enum journal_folder folder = journal_folder(copy->find, copy->fate.state);
    struct error error;
    bool ok = copy->is_written ? journal_sync(&error, journal_writer->root, folder, copy->file)
                               : journal_store(&copy->file, &error, journal_writer->root,
                                               copy->find, &copy->fate);
    note_health(journal_writer, ok, &error);
    if (ok && folder == JOURNAL_REGTEST && journal_writer->regtest_count++ % PRUNE_EVERY == 0)
        journal_prune(journal_writer->root);
    return ok;
}

static void advance(struct journal_writer *journal_writer, struct page *page)
{
    struct page copy = *page;
    pthread_mutex_unlock(&journal_writer->lock);
    bool ok = use_disk(journal_writer, &copy);
    pthread_mutex_lock(&journal_writer->lock);

    page->file = copy.file;
    page->is_safe |= ok;
    page->has_failed = !ok;
    if (page->fate.state != copy.fate.state)
        return; /* a new fate came meanwhile, and is due */

    bool is_pending = page->fate.state == STATUS_BLOCK_PENDING;
    bool is_regtest = journal_folder(page->find, STATUS_BLOCK_ACCEPTED) == JOURNAL_REGTEST;
    bool is_done = ok && (copy.is_written || (is_regtest && !is_pending));
    page->is_written |= ok;
    if (!is_pending && (is_done || (!ok && journal_writer->page_count > BACKLOG_MAX / 2)))
        remove_page(journal_writer, page);
    else if (is_done)
        page->due = CLOCK_NEVER;
    else
        page->due = clock_now() + (!ok ? RETRY_DELAY : is_regtest ? REGTEST_SYNC_DELAY : 0);
}

static void *run(void *argument)
{
    struct journal_writer *journal_writer = argument;
    /* A fault is better heard of now than on the day of a find. */
    struct error error;
    note_health(journal_writer, journal_prepare(&error, journal_writer->root), &error);
    pthread_mutex_lock(&journal_writer->lock);
    for (;;) {
        double now = clock_now();
        struct page *page = next_page(journal_writer, now);
        if (page && page->due <= now) {
            advance(journal_writer, page);
            pthread_cond_broadcast(&journal_writer->changed);
        } else {
            clock_wait(&journal_writer->changed, &journal_writer->lock,
                       page ? page->due : CLOCK_NEVER);
        }
    }
    return NULL;
}

struct journal_writer *journal_writer_start(struct error *error, const char *root)
{
    struct journal_writer *journal_writer = malloc(sizeof *journal_writer);
    if (!journal_writer) {
        error_format(error, "out of memory");
        return NULL;
    }
    *journal_writer = (struct journal_writer){
        .lock = PTHREAD_MUTEX_INITIALIZER, .changed = PTHREAD_COND_INITIALIZER, .root = root};
    TAILQ_INIT(&journal_writer->pages);
    if (thread_start(error, "journal_writer", run, journal_writer))
        return journal_writer;
    free(journal_writer);
    return NULL;
}

void journal_writer_note(struct journal_writer *journal_writer, const struct find *find,
                         const struct fate *fate, int file)
{
    pthread_mutex_lock(&journal_writer->lock);
    struct page *page = find_page(journal_writer, find);
    bool has_room = fate->state == STATUS_BLOCK_PENDING || journal_writer->page_count < BACKLOG_MAX;
    if (!page && has_room && (page = malloc(sizeof *page))) {
        *page = (struct page){.find = find_hold(find), .file = file, .is_safe = file >= 0};
        TAILQ_INSERT_TAIL(&journal_writer->pages, page, link);
        journal_writer->page_count++;
    } else if (file >= 0) {
        close(file);
    }
    if (page) {
        page->fate = *fate;
        page->is_written = page->has_failed = false;
        page->due = 0;
        pthread_cond_broadcast(&journal_writer->changed);
    }
    pthread_mutex_unlock(&journal_writer->lock);
}

void journal_writer_await(struct journal_writer *journal_writer, const struct find *find,
                          double deadline)
{
    pthread_mutex_lock(&journal_writer->lock);
    for (const struct page *page; (page = find_page(journal_writer, find));)
        if (page->is_safe || page->has_failed ||
            !clock_wait(&journal_writer->changed, &journal_writer->lock, deadline))
            break;
    pthread_mutex_unlock(&journal_writer->lock);
}

/* Makes all that is left due at once. False if nothing is. */
static bool hurry(struct journal_writer *journal_writer)
{
    bool is_busy = false;
    for (struct page *page = TAILQ_FIRST(&journal_writer->pages); page;
         page = TAILQ_NEXT(page, link))
        if (!isinf(page->due) && !page->has_failed) {
            page->due = 0;
            is_busy = true;
        }
    pthread_cond_broadcast(&journal_writer->changed);
    return is_busy;
}

void journal_writer_finish(struct journal_writer *journal_writer, double deadline)
{
    pthread_mutex_lock(&journal_writer->lock);
    while (hurry(journal_writer) &&
           clock_wait(&journal_writer->changed, &journal_writer->lock, deadline))
        continue;
    for (struct page *page = TAILQ_FIRST(&journal_writer->pages); page;
         page = TAILQ_NEXT(page, link)) {
        if (page->fate.state != STATUS_BLOCK_PENDING)
            continue;
        struct block_display id = block_display(page->find->id.bytes);
        if (page->is_safe) {
            log_warn("block %s is still pending; the next run submits it again", id.text);
        } else {
            log_error("block %s is neither submitted nor in the journal; pass the hex on the next "
                      "line to the node's submitblock",
                      id.text);
            fprintf(stderr, "{\"block\":\"%s\"}\n", page->find->hex);
        }
    }
    pthread_mutex_unlock(&journal_writer->lock);
}
