/* Whether useful work is being done, and whether a restart would help. It reads no clock. */
#pragma once

#include "src/status/stats.h"

enum {
    HEALTH_CALL_SLACK = 30,    /* seconds past --rpc-timeout, before a silent thread is stuck */
    HEALTH_CALLS = 4,          /* or so many times that, while there is work to do meanwhile */
    HEALTH_DEVICE_LIMIT = 600, /* seconds that devices with work may all do nothing */
};

/* Sets `report->health` from the snapshot and the rate. `has_progress` is from stats_update. */
void health_judge(struct status_report *report, const struct options *options, bool has_progress);

/* The name that users and scripts see, such as "paused". */
const char *health_state_name(enum status_state state);

/* The state with its reason, as clean text: "idle: the node is syncing". */
struct error health_describe(const struct status_health *health);

/* Whether the node gives work, or could; and what is wrong with it, or "". */
bool health_node_is_up(const struct status_report *report, size_t node);
const char *health_node_error(const struct status_report *report, size_t node);
