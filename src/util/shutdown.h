/* What ends a run of the mining loop: a signal, the time limit, or a request from any thread. */
#pragma once

#include "block/error.h"
#include "src/util/exit_code.h"

/* It lasts as long as the process. */
struct shutdown;

/* Takes over signals, so call it once, before any thread starts. SIGINT, SIGTERM, SIGHUP and the
 * time limit (0 for none) end the run with `cut_short`, and the process within two seconds. SIGUSR1
 * and SIGUSR2 set and clear the pause. From now on the log does not block. */
MUST_USE struct shutdown *shutdown_open(struct error *error, double time_limit,
                                        enum exit_code cut_short);

/* The first request decides the exit code. */
void shutdown_request(struct shutdown *shutdown, enum exit_code code);

/* Sleeps for up to `seconds`. True, with the exit code, once the run must end. */
MUST_USE bool shutdown_wait(struct shutdown *shutdown, enum exit_code *code, double seconds);

/* Ends the process once stdout and stderr have been read, or a signal or the time limit has come.
 * If results were not delivered, the code is not EXIT_DONE. A `successor`, if not NULL, replaces
 * the process unless a signal or the time limit has come. */
_Noreturn void shutdown_exit(enum exit_code code, void (*successor)(void));
