/* The thread that follows one node: it polls the tip, turns templates into jobs, and offers them
 * for mining for as long as it can vouch for them. */
#pragma once

#include "src/run.h"

MUST_USE bool feeder_start(struct error *error, const struct run *run, size_t node);
