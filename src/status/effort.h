/* A solo miner's effort and best share. A thread keeps them in the state directory, in a file for
 * each chain and network, to which several processes may add. The calls belong to one thread. */
#pragma once

#include "src/status/stats.h"

/* Adds a step's work, or starts again if the snapshot shows a newly accepted block, and returns the
 * totals. It never blocks. With a NULL `state_dir`, or no chain, nothing is kept. */
struct status_effort effort_update(const struct status_snapshot *now, struct status_effort step,
                                   const char *state_dir);

/* Has the file written now. */
void effort_save(void);

/* Does so unless that has been called, and waits for the writing, but not for a disk that hangs. */
void effort_finish(void);
