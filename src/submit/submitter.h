/* The thread that takes finds to one node, on a connection of its own. */
#pragma once

#include "src/work/miner.h"

MUST_USE bool submitter_start(struct error *error, const struct miner *run, size_t node);
