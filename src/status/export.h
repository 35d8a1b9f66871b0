/* A status report for other programs. docs/monitoring.md lists the fields and metrics. */
#pragma once

#include "src/status/stats.h"

/* The object of /status, in which null stands for "not known". The caller releases it. */
json_t *export_json(const struct status_report *report);

/* Prometheus's text format, to free(). A sample that is not known is left out. Returns NULL if
 * memory is short. */
char *export_metrics(const struct status_report *report);
