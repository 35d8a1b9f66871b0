/* The thread that follows settled finds afterwards: a reorganisation may orphan one or bring it
 * back, a node that crashed may have lost one, and in time they mature. */
#pragma once

#include "src/work/miner.h"

MUST_USE bool auditor_start(struct error *error, const struct miner *run);
