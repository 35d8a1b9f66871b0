/* Asks each part of a run how it is doing. */
#pragma once

#include "src/miner.h"
#include "src/status/stats.h"

/* Brings the snapshot up to date, but for its time. What no job tells at present stays as it was.
 */
void status_collect(struct status_snapshot *snapshot, struct miner *miner);
