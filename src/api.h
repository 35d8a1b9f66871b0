/* The read-only status server: /, /status, /metrics and /healthz. */
#pragma once

#include "src/status.h"

struct api;

/* Serves the board, which must outlive the server, from a thread of its own, and logs its URL.
 * `bind` is "PORT" (on loopback), "HOST:PORT" or "[IPV6]:PORT"; port 0 takes any free one. Returns
 * NULL if `bind` is malformed or cannot be listened on. */
MUST_USE struct api *api_start(struct status_board *board, struct error *error, const char *bind);

/* Takes NULL. */
void api_stop(struct api *api);
