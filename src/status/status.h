/* How a run shows what it is doing: on the terminal, over HTTP and to systemd. These calls belong
 * to the main thread, and none of them blocks. */
#pragma once

#include "src/miner.h"

/* Call it once `miner->shutdown` and `miner->jobs` are set. Returns EXIT_DONE, or logs why the run
 * cannot go on and returns the code to end with. */
MUST_USE enum exit_code status_start(struct miner *miner);

/* Call one of these two at least twice a second: the first while the run waits for something
 * before it can start, the second once it has started. */
void status_waiting(const char *reason);
void status_tick(void);

/* The run has begun to stop. */
void status_stopping(void);

/* The run is over. Harmless if it never started. */
void status_finish(void);
