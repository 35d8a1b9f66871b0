/* A status report for other programs. docs/monitoring.md lists the fields and metrics. */
#pragma once

#include "src/status/stats.h"

/* One JSON object, in which null stands for "not known". */
void export_json(FILE *out, const struct status_report *report);

/* Prometheus's text format. A sample that is not known is left out. */
void export_metrics(FILE *out, const struct status_report *report);
