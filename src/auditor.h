/* The thread that follows settled finds afterwards: a reorganisation may orphan one or bring it
 * back, a node that crashed may have lost one, and in time they mature. */
#pragma once

#include "src/run.h"

MUST_USE bool auditor_start(struct error *error, const struct run *run);
