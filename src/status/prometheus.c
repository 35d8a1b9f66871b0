#include "src/status/export.h"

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

/* Label values are clean text, so they hold no line end. */
static void write_labels(FILE *out, const char *const *labels)
{
    for (char lead = '{'; *labels; labels += 2, lead = ',') {
        fprintf(out, "%c%s=\"", lead, labels[0]);
        for (const char *c = labels[1]; *c; c++)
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
    const struct figure totals[] = {
        {"uptime_seconds", "Time since mining began", now->seconds},
        {"mining", "1 while mining, else 0", now->state == STATUS_MINING},
        {"height", "Height of the block being mined", status_known(now->height)},
        {"templates_total", "Block templates fetched", (double)now->templates},
        {"rate", "Hashes or Equihash solutions a second, on all devices", report->rate},
        {"network_rate", "The network's rate, in the same unit", status_known(now->network_rate)},
        {"block_work", "Expected hashes or solutions for a block", status_known(now->block_work)},
        {"expected_block_seconds", "Expected time to a block", report->seconds_to_block},
    };
    sample(family(out, "info", "What is being mined"),
           LABELS("version", ADIT_VERSION, "chain", now->chain, "network", now->network,
                  "algorithm", now->algorithm ? now->algorithm->name : ""),
           1);
    for (size_t i = 0; i < COUNT_OF(totals); i++)
        sample(family(out, totals[i].name, totals[i].help), NULL, totals[i].value);

    struct family blocks = family(out, "blocks", "Found blocks in each state");
    for (enum block_state state = 0; state < BLOCK_STATES; state++)
        sample(blocks, LABELS("state", block_state_name(state)), (double)now->blocks[state]);
}

static void write_nodes(FILE *out, const struct status_snapshot *now)
{
    struct family up = family(out, "node_up", "1 if the node answers, else 0");
    for (size_t i = 0; i < now->node_count; i++)
        sample(up, LABELS("url", now->nodes[i].url), now->nodes[i].is_up);
    struct family in_use = family(out, "node_in_use", "1 for the node that gives the work");
    for (size_t i = 0; i < now->node_count; i++)
        sample(in_use, LABELS("url", now->nodes[i].url), now->nodes[i].is_in_use);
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

/* The device's figure number `which`; past the last, one with no name. */
static struct figure device_figure(const struct status_report *report, size_t index, size_t which)
{
    const struct device_status *device = &report->now.devices[index];
    const struct figure figures[] = {
        {"device_rate", "Hashes or Equihash solutions a second", report->device_rates[index]},
        {"device_attempts_total", "Hashes or Equihash nonces tried", (double)device->attempts},
        {"device_solutions_total", "Equihash solutions found", (double)device->solutions},
        {"device_invalid_total", "Results that failed verification", (double)device->invalid},
        {"device_restarts_total", "Restarts by the watchdog", (double)device->restarts},
        {"device_temperature_celsius", "Temperature", status_known(device->reading.celsius)},
        {"device_power_watts", "Power drawn", status_known(device->reading.watts)},
        {"device_energy_joules_total", "Energy used", status_known(device->reading.joules)},
    };
    return which < COUNT_OF(figures) ? figures[which] : (struct figure){0};
}

static void write_device_figures(FILE *out, const struct status_report *report)
{
    struct figure first;
    for (size_t which = 0; (first = device_figure(report, 0, which)).name; which++) {
        struct family metric = family(out, first.name, first.help);
        for (size_t i = 0; i < report->now.device_count; i++)
            sample(metric, LABELS("device", report->now.devices[i].id),
                   device_figure(report, i, which).value);
    }
}

void export_metrics(FILE *out, const struct status_report *report)
{
    write_totals(out, report);
    write_nodes(out, &report->now);
    write_device_states(out, &report->now);
    write_device_figures(out, report);
}
