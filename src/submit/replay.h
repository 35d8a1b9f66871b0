/* The thread that hands earlier runs' blocks from the journal to the submitter. */
#pragma once

#include "src/miner.h"

/* It reads the journal once the run's chain is known, and again if another disk is mounted there.
 */
MUST_USE bool replay_start(struct error *error, struct miner *miner);

/* Whether the devices should wait for it, lest they mine a rival to a pending block. A disk that
 * hangs is waited for only briefly. */
bool replay_is_awaited(void);
