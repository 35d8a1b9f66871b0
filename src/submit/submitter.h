/* From a share that is a block to its verdict: it journals the block, and has threads at each node
 * work through the queue. Any thread may call it, and it lasts as long as the process. */
#pragma once

#include "src/miner.h"
#include "src/submit/queue.h"
#include "src/work/job.h"

enum {
    SUBMITTER_LATEST_MAX = 10
};

struct submitter;

/* `miner->nodes` must be set. Starts the journal's writer too. Returns NULL on failure. */
MUST_USE struct submitter *submitter_start(struct error *error, struct miner *miner);

/* Where the shares of the nodes' jobs go. */
const struct job_source *submitter_source(const struct submitter *submitter);

/* Takes an earlier run's block, unless it has it. `file` is -1, or the descriptor of a claimed
 * record, which becomes the submitter's. */
void submitter_restore(struct submitter *submitter, const struct found_block *block,
                       const struct outcome *outcome, int file);

/* Follows the nodes' tips and the clock. Call it about ten times a second, from one thread. */
void submitter_tick(struct submitter *submitter);

/* Whether a block on this parent awaits its verdict, so that a second would be its rival. */
bool submitter_holds(struct submitter *submitter, const struct block_id *parent);

bool submitter_is_pending(struct submitter *submitter, const struct block_id *id);

struct submitter_status {
    uint64_t counts[BLOCK_STATES];
    double oldest_call; /* when the oldest attempt that is still open began; 0 if none is */
    size_t latest_count;
    struct submitter_block {
        uint32_t height;
        struct block_id id;
        struct block_amount_text reward;
        enum block_state state;
        time_t time;
    } latest[SUBMITTER_LATEST_MAX]; /* newest first */
};

void submitter_describe(struct submitter *submitter, struct submitter_status *status);

/* Waits until each block has been tried at each node, and then until the journal is on disk, for no
 * longer than `seconds` in all. Any later call on the submitter blocks for ever. */
void submitter_finish(struct submitter *submitter, double seconds);
