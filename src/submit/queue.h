/* The finds of a run: which node has yet to get which, and what their verdicts add up to. It keeps
 * every pending find, and the last few settled ones. Any thread may call it, and it lasts as long
 * as the process. */
#pragma once

#include "src/submit/verdict.h"
#include "src/work/miner.h"

enum {
    QUEUE_WATCHED = 32
}; /* settled finds that are kept */

/* Starts the journal's journal_writer too. Returns NULL on failure. */
MUST_USE struct queue *queue_open(struct error *error, const struct miner *run);

/* Takes a new find that dispatch_claim has agreed to: journals it, and makes it due at each node.
 */
void queue_add(struct queue *queue, const struct find *find);

/* Takes an earlier run's find. A pending one is due at each node, and `file`, the descriptor of its
 * claimed record, becomes the queue's. Any other is only watched. */
void queue_restore(struct queue *queue, const struct find *find, const struct fate *fate, int file);

/* Sleeps until a find is due at the node, or returns false at `deadline`. */
MUST_USE bool queue_next_attempt(struct queue *queue, struct attempt *attempt, size_t node,
                                 double deadline);

void queue_report(struct queue *queue, const struct attempt *attempt);

/* The node is at this tip: a block that it could not judge for want of that parent is due at once.
 */
void queue_note_tip(struct queue *queue, size_t node, const struct block_id *tip);

struct queue_item {
    const struct find *find; /* a reference for the caller to release */
    struct fate fate;
};

/* The newest settled finds that have not matured. Returns their number. */
size_t queue_watched(struct queue *queue, struct queue_item items[QUEUE_WATCHED]);

/* Changes a settled find's fate. One that is pending again is submitted again. */
void queue_revise(struct queue *queue, const struct find *find, const struct fate *fate);

/* Fills the counts of blocks, the latest finds and the progress of `generate`. */
void queue_describe(struct queue *queue, struct status_snapshot *snapshot);

/* Waits until each find has been tried at each node, and then until the journal is on disk, for no
 * longer than `seconds` in all. True if `generate` has all its blocks. Any later call on the queue
 * blocks for ever. */
bool queue_finish(struct queue *queue, double seconds);
