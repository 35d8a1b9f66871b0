/* The thread that puts devices to work and watches over them. It restarts one that hangs, fails or
 * lies, retires one that keeps doing so, and ends the run when none is left. Any thread may call
 * it, and it lasts as long as the process. */
#pragma once

#include "src/status/stats.h"
#include "src/work/miner.h"

struct supervisor;

/* No device is touched until there is a job. Returns NULL on failure. */
MUST_USE struct supervisor *supervisor_start(struct error *error, const struct miner *run);

/* Fills the devices. */
void supervisor_describe(struct supervisor *supervisor, struct status_snapshot *snapshot);

/* After dispatch_close: gives the workers up to `seconds` to hand in what they have found. */
void supervisor_finish(struct supervisor *supervisor, double seconds);
