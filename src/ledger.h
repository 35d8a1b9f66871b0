/* The finds of a run: which node has yet to get which, and what their verdicts add up to. It keeps
 * every pending find, and the last few settled ones. Any thread may call it, and it lasts as long
 * as the process. */
#pragma once

#include "src/delivery.h"
#include "src/run.h"

enum {
    LEDGER_WATCHED = 32
}; /* settled finds that are kept */

/* Starts the journal's scribe too. Returns NULL on failure. */
MUST_USE struct ledger *ledger_open(struct error *error, const struct run *run);

/* Takes a new find that dispatch_claim has agreed to: journals it, and makes it due at each node.
 */
void ledger_add(struct ledger *ledger, const struct find *find);

/* Takes an earlier run's find. A pending one is due at each node, and `file`, the descriptor of its
 * claimed record, becomes the ledger's. Any other is only watched. */
void ledger_restore(struct ledger *ledger, const struct find *find, const struct fate *fate,
                    int file);

/* Sleeps until a find is due at the node, or returns false at `deadline`. */
MUST_USE bool ledger_next_errand(struct ledger *ledger, struct errand *errand, size_t node,
                                 double deadline);

void ledger_report(struct ledger *ledger, const struct errand *errand);

/* The node is at this tip: a block that it could not judge for want of that parent is due at once.
 */
void ledger_note_tip(struct ledger *ledger, size_t node, const struct block_id *tip);

struct ledger_item {
    const struct find *find; /* a reference for the caller to release */
    struct fate fate;
};

/* The newest settled finds that have not matured. Returns their number. */
size_t ledger_watched(struct ledger *ledger, struct ledger_item items[LEDGER_WATCHED]);

/* Changes a settled find's fate. One that is pending again is submitted again. */
void ledger_revise(struct ledger *ledger, const struct find *find, const struct fate *fate);

/* Fills the counts of blocks, the latest finds and the progress of `generate`. */
void ledger_describe(struct ledger *ledger, struct status_snapshot *snapshot);

/* Waits until each find has been tried at each node, and then until the journal is on disk, for no
 * longer than `seconds` in all. True if `generate` has all its blocks. Any later call on the ledger
 * blocks for ever. */
bool ledger_finish(struct ledger *ledger, double seconds);
