/* The read-only status server: /, /status, /metrics and /healthz. */
#pragma once

#include "src/status/stats.h"

/* Serves a copy of this report from now on. Call it before either of the next two, and then about
 * twice a second: health fails once the calls stop. */
void http_publish(const struct status_report *report);

/* Serves at every address of `place`, for as long as the process lasts, and logs the URLs. */
MUST_USE bool http_start(struct error *error, const struct options_bind *place);

/* The same from a thread that warns and keeps trying until it can listen. */
MUST_USE bool http_start_patiently(struct error *error, const struct options_bind *place);
