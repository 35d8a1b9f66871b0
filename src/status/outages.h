/* Turns a series of reports into the events node_down, node_up, device_lost and worker_lost. */
#pragma once

#include "src/status/stats.h"

/* Seconds that a node, a pool or a worker must stay away for an event. */
#define OUTAGE_DELAY 2.0

/* It starts zeroed. */
struct outages {
    struct outage {
        bool is_down;
        bool was_told;
        double since;
    } nodes[OPTIONS_URLS_MAX], pools[STRATUM_POOLS_MAX], workers[STRATUM_WORKERS_MAX];
    char worker_names[STRATUM_WORKERS_MAX][STRATUM_NAME_SIZE];
    bool is_retired[GPU_DEVICES_MAX];
};

void outages_update(struct outages *outages, const struct status_report *report);
