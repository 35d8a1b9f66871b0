/* What ends a run of the mining loop: a signal, the time limit, or a request from any thread. */
#pragma once

#include "block/error.h"
#include "src/util/exit_code.h"

/* It lasts as long as the process. */
struct shutdown;

/* Takes over SIGINT, SIGTERM and SIGHUP, so call it before any thread starts. Those and the time
 * limit (0 for none) end the run with `cut_short`. */
MUST_USE struct shutdown *shutdown_open(struct error *error, double time_limit,
                                        enum exit_code cut_short);

/* The first request decides the exit code. */
void shutdown_request(struct shutdown *shutdown, enum exit_code code);

/* Sleeps for up to `seconds`. True, with the exit code, once the run must end. */
MUST_USE bool shutdown_wait(struct shutdown *shutdown, enum exit_code *code, double seconds);
