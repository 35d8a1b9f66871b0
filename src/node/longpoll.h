/* The thread behind --longpoll. It keeps one long poll open at a node, and when that returns, has
 * the node's poller fetch a template. */
#pragma once

#include "src/work/miner.h"

MUST_USE bool longpoll_start(struct error *error, const struct miner *run, size_t node);
