/* --wait: waiting for a node that is starting, and on regtest meeting its demands for a peer and a
 * recent tip. */
#pragma once

#include "src/miner.h"

/* Calls `start` at once or, with --wait, on another thread once the first node has been seen to.
 */
MUST_USE bool wait_then(struct miner *miner, struct error *error,
                        bool (*start)(struct miner *miner, struct error *error));

/* Call it before the process ends, which must not happen while the node's clock is set back. */
void wait_finish(void);
