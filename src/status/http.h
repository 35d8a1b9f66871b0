/* The read-only status server: /, /status, /metrics and /healthz. */
#pragma once

#include "src/config/options.h"
#include "src/status/stats.h"

struct api;

/* Serves the board, for as long as the process lasts, from a thread of its own, and logs its URL.
 * Returns NULL if it cannot listen there. */
MUST_USE struct api *api_start(struct status_board *board, struct error *error,
                               const struct options_bind *place);
