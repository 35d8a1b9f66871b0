/* The thread that follows one node: it polls the tip, turns templates into jobs, and offers them
 * for mining for as long as it can vouch for them. */
#pragma once

#include "src/work/miner.h"

MUST_USE bool poller_start(struct error *error, const struct miner *run, size_t node);
