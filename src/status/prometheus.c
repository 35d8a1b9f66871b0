#include "src/status/export.h"

#include "src/status/health.h"
#include "src/util/log.h"

#include <math.h>
#include <string.h>

/* Names and values in turn. */
#define LABELS(...) ((const char *const[]){__VA_ARGS__, NULL})

struct figure {
    const char *name, *help;
    double value;
};

/* The metric whose samples are being written. */
struct family {
    FILE *out;
    const char *name;
};

static struct family family(FILE *out, const char *name, const char *help)
{
    fprintf(out, "# HELP adit_%s %s.\n# TYPE adit_%s %s\n", name, help, name,
            strstr(name, "_total") ? "counter" : "gauge");
    return (struct family){out, name};
}

static void write_labels(FILE *out, const char *const *labels)
{
    for (char lead = '{'; *labels; labels += 2, lead = ',') {
        char value[RPC_URL_MAX];
        fprintf(out, "%c%s=\"", lead, labels[0]);
        for (const char *c = log_clean(value, sizeof value, labels[1]); *c; c++)
            fprintf(out, *c == '"' || *c == '\\' ? "\\%c" : "%c", *c);
        fputc('"', out);
    }
    fputc('}', out);
}

static void sample(struct family metric, const char *const *labels, double value)
{
    if (isnan(value))
        return;
    fprintf(metric.out, "adit_%s", metric.name);
    if (labels)
        write_labels(metric.out, labels);
    fprintf(metric.out, " %.15g\n", value);
}

static void write_totals(FILE *out, const struct status_report *report)
{
    const struct status_snapshot *now = &report->now;
    const struct status_health *health = &report->health;
    const struct figure totals[] = {
        {"uptime_seconds", "Time since mining began", now->seconds},
        {"healthy", "1 while /healthz gives 200, else 0", health->is_healthy},
        {"mining", "1 while sound work is being searched, else 0",
         health->is_healthy && health->state == STATUS_MINING && report->rate > 0},
        {"height", "Height of the block being mined", status_known(now->height)},
        {"templates_total", "Block templates fetched, or a pool's jobs",
         (double)(now->nodes.templates + now->client.jobs)},
        {"rate", "Hashes or Equihash solutions a second, of devices and workers", report->rate},
        {"network_rate", "The network's rate, in the same unit", report->network_rate},
        {"block_work", "Expected hashes or solutions for a block", status_known(now->block_work)},
        {"expected_block_seconds", "Expected time to a block", report->seconds_to_block},
        {"difficulty", "Difficulty of the block being mined", report->difficulty},
        {"best_share", "Highest difficulty that a share has reached", report->best_share},
        {"effort_ratio", "Work since the last block, in average blocks", report->effort.blocks},
        {"reward_coins", "Reward of the block being mined", report->reward},
        {"stratum_connections", "Miners connected to the Stratum server",
         now->server.address[0] ? (double)now->server.connections : NAN},
    };
    sample(family(out, "info", "What is being mined"),
           LABELS("version", ADIT_VERSION, "chain", now->chain ? now->chain->chain.title : "",
                  "network", now->chain ? now->chain->key.network : "", "algorithm",
                  now->algorithm ? now->algorithm->name : ""),
           1);
    for (size_t i = 0; i < COUNT_OF(totals); i++)
        sample(family(out, totals[i].name, totals[i].help), NULL, totals[i].value);

    struct family blocks = family(out, "blocks", "Found blocks in each state");
    for (enum block_state state = 0; state < BLOCK_STATES; state++)
        sample(blocks, LABELS("state", block_state_name(state)), (double)now->blocks.counts[state]);
}

static void write_device_states(FILE *out, const struct status_snapshot *now)
{
    struct family info = family(out, "device_info", "The device's name");
    for (size_t i = 0; i < now->device_count; i++)
        sample(info, LABELS("device", now->devices[i].id, "name", now->devices[i].name), 1);
    struct family states = family(out, "device_state", "1 for the state that the device is in");
    for (size_t i = 0; i < now->device_count; i++)
        for (enum device_state state = 0; state < DEVICE_STATES; state++)
            sample(states,
                   LABELS("device", now->devices[i].id, "state", status_device_state_name(state)),
                   now->devices[i].state == state);
}

/* One node, pool, device or worker. Its figures end at the first without a name. */
struct row {
    const char *label;
    struct figure figures[9];
};

static struct row node_row(const struct status_report *report, size_t index)
{
    const struct node_status *node = &report->now.nodes.nodes[index];
    return (struct row){
        node->url,
        {{"node_up", "1 if the node answers, else 0", health_node_is_up(report, index)},
         {"node_in_use", "1 for the node that gives the work", node->is_in_use}}};
}

static struct row pool_row(const struct status_report *report, size_t index)
{
    const struct stratum_pool_status *pool = &report->now.client.pools[index];
    return (struct row){
        pool->url,
        {{"pool_up", "1 while logged in with a job, else 0", pool->is_up},
         {"pool_in_use", "1 for the pool that gives the work", pool->is_in_use},
         {"pool_accepted_total", "Shares that it accepted", (double)pool->shares.accepted},
         {"pool_stale_total", "Shares that came too late", (double)pool->shares.stale},
         {"pool_invalid_total", "Shares that it refused otherwise", (double)pool->shares.invalid}}};
}

static struct row device_row(const struct status_report *report, size_t index)
{
    const struct device_status *device = &report->now.devices[index];
    return (struct row){
        device->id,
        {{"device_rate", "Hashes or Equihash solutions a second", report->device_rates[index]},
         {"device_attempts_total", "Hashes or Equihash nonces tried", (double)device->attempts},
         {"device_solutions_total", "Equihash solutions found", (double)device->solutions},
         {"device_invalid_total", "Results that failed verification", (double)device->invalid},
         {"device_restarts_total", "Restarts after a fault", (double)device->restarts},
         {"device_temperature_celsius", "Temperature", status_known(device->reading.celsius)},
         {"device_power_watts", "Power drawn", status_known(device->reading.watts)},
         {"device_energy_joules_total", "Energy used", status_known(device->reading.joules)}}};
}

static struct row worker_row(const struct status_report *report, size_t index)
{
    const struct stratum_worker_status *worker = &report->now.server.workers[index];
    return (struct row){
        worker->name,
        {{"worker_connections", "Connections under this name", worker->connections},
         {"worker_rate", "Hashes or Equihash solutions a second, by its shares", worker->rate},
         {"worker_accepted_total", "Accepted shares", (double)worker->shares.accepted},
         {"worker_stale_total", "Shares that came too late", (double)worker->shares.stale},
         {"worker_invalid_total", "Shares refused otherwise", (double)worker->shares.invalid},
         {"worker_best_share", "Highest difficulty that a share reached", worker->shares.best},
         {"worker_last_seen_timestamp_seconds", "Time of its latest login or share",
          (double)worker->last_seen}}};
}

typedef struct row row_reader(const struct status_report *report, size_t index);

/* Two URLs may read the same once their credentials are left out, and a series must be unique. */
static bool repeats_label(const struct status_report *report, row_reader *read, size_t index)
{
    const char *label = read(report, index).label;
    for (size_t i = 0; i < index; i++)
        if (strcmp(read(report, i).label, label) == 0)
            return true;
    return false;
}

static void write_rows(FILE *out, const struct status_report *report, const char *label,
                       row_reader *read, size_t count)
{
    struct row first = count ? read(report, 0) : (struct row){0};
    for (size_t which = 0; first.figures[which].name; which++) {
        struct family metric = family(out, first.figures[which].name, first.figures[which].help);
        for (size_t i = 0; i < count; i++) {
            struct row row = read(report, i);
            char unique[RPC_URL_MAX];
            bool is_repeat = strcmp(label, "url") == 0 && repeats_label(report, read, i);
            snprintf(unique, sizeof unique, is_repeat ? "%s#%zu" : "%s", row.label, i + 1);
            sample(metric, LABELS(label, unique), row.figures[which].value);
        }
    }
}

char *export_metrics(const struct status_report *report)
{
    const struct status_snapshot *now = &report->now;
    char *text = NULL;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    if (!out)
        return NULL;
    write_totals(out, report);
    write_rows(out, report, "url", node_row, now->nodes.count);
    write_rows(out, report, "url", pool_row, now->client.pool_count);
    write_device_states(out, now);
    write_rows(out, report, "device", device_row, now->device_count);
    write_rows(out, report, "worker", worker_row, now->server.worker_count);
    fclose(out);
    return text;
}
