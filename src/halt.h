/* What ends a run of the mining loop: a signal, the time limit, or a request from any thread. */
#pragma once

#include "block/error.h"
#include "src/exit_code.h"

/* It lasts as long as the process. */
struct halt;

/* Takes over SIGINT, SIGTERM and SIGHUP, so call it before any thread starts. Those and the time
 * limit (0 for none) end the run with `cut_short`. */
MUST_USE struct halt *halt_open(struct error *error, double time_limit, enum exit_code cut_short);

/* The first request decides the exit code. */
void halt_request(struct halt *halt, enum exit_code code);

/* Sleeps for up to `seconds`. True, with the exit code, once the run must end. */
MUST_USE bool halt_wait(struct halt *halt, enum exit_code *code, double seconds);
