#include "src/status/outages.h"

#include "src/status/health.h"
#include "src/util/event.h"
#include "src/util/print.h"

#include <string.h>

/* Whether there is news: that it has been down for long enough, or that it is back after that. */
static bool has_changed(struct outage *outage, bool is_down, double seconds)
{
    if (is_down && !outage->is_down)
        outage->since = seconds;
    outage->is_down = is_down;
    if (outage->was_told == is_down || (is_down && seconds < outage->since + OUTAGE_DELAY))
        return false;
    outage->was_told = is_down;
    return true;
}

static json_t *members(const char *event, const char *key, const char *name)
{
    return json_pack("{ss so}", "event", event, key, print_text(name));
}

/* The plain log has had the news from whoever saw it, so these lines are for -D and --json. A
 * source that has yet to answer or fail is neither up nor down. */
static void follow_source(struct outage *outage, const char *url, bool is_up, const char *error,
                          double seconds)
{
    if ((!is_up && !error[0]) || !has_changed(outage, !is_up, seconds))
        return;
    if (is_up)
        event_emit(LOG_LEVEL_DEBUG, members("node_up", "url", url), "%s is up again", url);
    else
        event_emit(LOG_LEVEL_DEBUG, members("node_down", "url", url), "%s is down: %s", url, error);
}

static void follow_workers(struct outages *outages, const struct status_snapshot *now)
{
    for (size_t i = 0; i < now->server.worker_count; i++) {
        const struct stratum_worker_status *worker = &now->server.workers[i];
        if (strcmp(outages->worker_names[i], worker->name) != 0) {
            memcpy(outages->worker_names[i], worker->name, sizeof worker->name);
            outages->workers[i] = (struct outage){0};
        }
        bool is_gone = worker->connections == 0;
        if (has_changed(&outages->workers[i], is_gone, now->seconds) && is_gone)
            event_emit(LOG_LEVEL_DEBUG, members("worker_lost", "worker", worker->name),
                       "worker %s has gone", worker->name);
    }
}

void outages_update(struct outages *outages, const struct status_report *report)
{
    const struct status_snapshot *now = &report->now;
    for (size_t i = 0; i < now->nodes.count; i++)
        follow_source(&outages->nodes[i], now->nodes.nodes[i].url, health_node_is_up(report, i),
                      health_node_error(report, i), now->seconds);
    for (size_t i = 0; i < now->client.pool_count; i++) {
        const struct stratum_pool_status *pool = &now->client.pools[i];
        follow_source(&outages->pools[i], pool->url, pool->is_up, pool->trouble, now->seconds);
    }
    for (size_t i = 0; i < now->device_count; i++) {
        const struct device_status *device = &now->devices[i];
        bool is_retired = device->state == DEVICE_RETIRED;
        if (is_retired && !outages->is_retired[i])
            event_emit(LOG_LEVEL_DEBUG, members("device_lost", "device", device->id),
                       "%s (%s) is retired", device->id, device->name);
        outages->is_retired[i] = is_retired;
    }
    follow_workers(outages, now);
}
