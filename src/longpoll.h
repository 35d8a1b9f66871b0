/* The thread behind --longpoll. It keeps one long poll open at a node, and when that returns, has
 * the node's feeder fetch a template. */
#pragma once

#include "src/run.h"

MUST_USE bool longpoll_start(struct error *error, const struct run *run, size_t node);
