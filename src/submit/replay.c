#include "src/submit/replay.h"

#include "src/journal/store.h"
#include "src/submit/queue.h"
#include "src/util/log.h"

#include <unistd.h>

struct replay {
    const struct miner *run;
    const struct chain_key *chain;
};

static void take_settled(void *context, const struct find *find, const struct fate *fate, int file)
{
    const struct replay *replay = context;
    if (chain_key_equal(&find->chain, replay->chain) && find->hex &&
        fate->state != STATUS_BLOCK_PENDING)
        queue_restore(replay->run->queue, find, fate, file);
}

/* The folder counts, not the last fate: a crash may have come between writing one and moving the
 * record. */
static void take_pending(void *context, const struct find *find, const struct fate *fate, int file)
{
    (void)fate;
    const struct replay *replay = context;
    bool is_ours = chain_key_equal(&find->chain, replay->chain);
    struct block_display id = block_display(find->id.bytes);
    if (is_ours && find->hex) {
        log_info("block %s at height %u was left pending: submitting it again", id.text,
                 find->height);
        queue_restore(replay->run->queue, find, &(struct fate){.state = STATUS_BLOCK_PENDING},
                      file);
        return;
    }
    if (is_ours)
        log_warn("the journal's record of block %s is torn, so it cannot be sent", id.text);
    close(file);
}

static void visit(struct replay *replay, struct journal_query query, journal_visitor *take)
{
    struct error error;
    query.with_block = true;
    if (!journal_visit(&error, replay->run->options->state_dir, query, take, replay))
        log_warn("the journal fails: %s; check --state-dir", error.text);
}

void replay_journal(const struct miner *run, const struct chain_key *chain)
{
    struct replay replay = {run, chain};
    if (run->options->command == OPTIONS_MINE)
        visit(&replay, (struct journal_query){.folder = JOURNAL_SETTLED, .newest = QUEUE_WATCHED},
              take_settled);
    visit(&replay, (struct journal_query){.folder = JOURNAL_PENDING, .claim = true}, take_pending);
}
