/* The thread that keeps one long poll open at a node, for --longpoll. */
#pragma once

#include "src/node/nodes.h"

/* It lasts as long as the process. */
struct longpoll;

/* Each template that comes wakes the node's poller. Returns NULL on failure. */
MUST_USE struct longpoll *longpoll_start(struct error *error, struct nodes *nodes, size_t node);

/* The newest template since the last call, for the caller to release; or NULL. Takes NULL. */
MUST_USE json_t *longpoll_take(struct longpoll *longpoll);

/* Whether a template waits to be taken. Takes NULL. */
bool longpoll_has_template(struct longpoll *longpoll);
