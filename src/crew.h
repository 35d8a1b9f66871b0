/* The thread that puts devices to work and watches over them. It restarts one that hangs, fails or
 * lies, retires one that keeps doing so, and ends the run when none is left. Any thread may call
 * it, and it lasts as long as the process. */
#pragma once

#include "src/run.h"
#include "src/status.h"

struct crew;

/* No device is touched until there is a job. Returns NULL on failure. */
MUST_USE struct crew *crew_start(struct error *error, const struct run *run);

/* Fills the devices. */
void crew_describe(struct crew *crew, struct status_snapshot *snapshot);

/* After dispatch_close: gives the workers up to `seconds` to hand in what they have found. */
void crew_finish(struct crew *crew, double seconds);
