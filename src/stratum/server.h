/* The Stratum server: it hands the run's jobs to other miners, and their shares to the judge. It
 * has one thread, and lasts as long as the process. status.h says how it is doing. */
#pragma once

#include "src/miner.h"

struct stratum_server;

/* Listens at --stratum-bind. `miner->nodes` must be set before the first job is published. Returns
 * NULL on failure. */
MUST_USE struct stratum_server *stratum_server_start(struct error *error, struct miner *miner);

/* Waits up to `seconds` for all that the miners have sent to be served. */
void stratum_server_finish(struct stratum_server *server, double seconds);
