#include "src/submit/replay.h"

#include "src/journal/store.h"
#include "src/node/nodes.h"
#include "src/submit/submitter.h"
#include "src/util/clock.h"
#include "src/util/thread.h"

#include <sys/stat.h>
#include <unistd.h>

enum {
    WAIT_MAX = 2,       /* seconds */
    MOUNT_INTERVAL = 2, /* seconds between looks at the state directory */
};

static _Atomic double awaited_until = CLOCK_NEVER;

static bool is_ours(struct miner *miner, const struct found_block *block)
{
    for (size_t i = 0; i < nodes_count(miner->nodes); i++)
        if (found_block_is_of(block, &nodes_chain(miner->nodes)->key,
                              nodes_endpoint(miner->nodes, i)->url))
            return true;
    return false;
}

static void take_settled(void *context, const struct found_block *block,
                         const struct outcome *outcome, int file)
{
    struct miner *miner = context;
    if (is_ours(miner, block) && block->hex && outcome->state != BLOCK_PENDING)
        submitter_restore(miner->submitter, block, outcome, file);
}

/* The folder counts, not the last state: a crash may have come between writing one and moving the
 * record. */
static void take_pending(void *context, const struct found_block *block,
                         const struct outcome *outcome, int file)
{
    (void)outcome;
    struct miner *miner = context;
    struct block_display id = block_display(block->id.bytes);
    if (is_ours(miner, block) && block->hex) {
        if (!submitter_is_pending(miner->submitter, &block->id))
            log_info("block %s at height %u was left pending: submitting it again", id.text,
                     block->height);
        submitter_restore(miner->submitter, block, &(struct outcome){.state = BLOCK_PENDING}, file);
        return;
    }
    if (is_ours(miner, block))
        log_warn("the journal's record of block %s is torn, so it cannot be sent", id.text);
    if (file >= 0)
        close(file);
}

static bool visit(struct miner *miner, struct error *error, struct journal_query query,
                  journal_visitor *take)
{
    query.with_block = true;
    return journal_visit(error, miner->options->state_dir, query, take, miner);
}

static bool read_journal(struct miner *miner, struct error *error)
{
    bool ok = visit(miner, error, (struct journal_query){.folder = JOURNAL_PENDING, .claim = true},
                    take_pending);
    awaited_until = 0;
    jobs_wake(miner->jobs);
    return ok && (!miner->policy->is_service ||
                  visit(miner, error,
                        (struct journal_query){.folder = JOURNAL_SETTLED, .newest = QUEUE_AUDITED},
                        take_settled));
}

static bool is_same_folder(const struct stat *a, const struct stat *b)
{
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

static void *run(void *argument)
{
    struct miner *miner = argument;
    const char *root = miner->options->state_dir;
    nodes_await_chain(miner->nodes);
    awaited_until = clock_now() + WAIT_MAX;
    struct stat last = {0};
    for (bool ok = false, is_first = true;; is_first = false) {
        struct stat folder = {0};
        struct error error;
        if (root)
            stat(root, &folder);
        if (!ok || !is_same_folder(&folder, &last)) {
            ok = read_journal(miner, &error);
            if (!ok && is_first)
                log_warn("the journal fails: %s; check --state-dir", error.text);
        }
        last = folder;
        clock_sleep(MOUNT_INTERVAL);
    }
    return NULL;
}

bool replay_start(struct error *error, struct miner *miner)
{
    return thread_start(error, "replay", run, miner);
}

bool replay_is_awaited(void)
{
    return clock_now() < awaited_until;
}
