/* The thread that takes finds to one node, on a connection of its own. */
#pragma once

#include "src/run.h"

MUST_USE bool courier_start(struct error *error, const struct run *run, size_t node);
