#include "src/status/export.h"

#include "src/util/format.h"

#include <jansson.h>
#include <math.h>

static void set_text(json_t *object, const char *key, const char *text)
{
    json_object_set_new(object, key, *text ? json_string(text) : json_null());
}

static void set_real(json_t *object, const char *key, double value)
{
    json_object_set_new(object, key, isfinite(value) ? json_real(value) : json_null());
}

static void set_count(json_t *object, const char *key, uint64_t count)
{
    json_object_set_new(object, key, json_integer((json_int_t)count));
}

/* These two return the new child, which its parent owns. */
static json_t *set_child(json_t *object, const char *key, json_t *child)
{
    return json_object_set_new(object, key, child) == 0 ? child : NULL;
}

static json_t *append_object(json_t *array)
{
    json_t *child = json_object();
    return json_array_append_new(array, child) == 0 ? child : NULL;
}

static void describe_work(json_t *root, const struct status_snapshot *now)
{
    set_text(root, "version", ADIT_VERSION);
    set_real(root, "uptime_seconds", now->seconds);
    set_text(root, "state", status_state_name(now->state));
    set_text(root, "reason", now->reason);
    set_text(root, "chain", now->chain);
    set_text(root, "network", now->network);
    set_text(root, "algorithm", now->algorithm ? now->algorithm->name : "");
    set_text(root, "payee", now->payee);
    set_child(root, "height", now->height ? json_integer(now->height) : json_null());
    set_count(root, "templates", now->templates);
    set_child(root, "generate",
              now->generate_total ? json_pack("{sIsI}", "done", (json_int_t)now->generate_done,
                                              "total", (json_int_t)now->generate_total)
                                  : json_null());
}

static void describe_rates(json_t *root, const struct status_report *report)
{
    set_text(root, "unit", report->unit);
    set_real(root, "rate", report->rate);
    set_real(root, "network_rate", status_known(report->now.network_rate));
    set_real(root, "share", report->share);
    set_real(root, "block_work", status_known(report->now.block_work));
    set_real(root, "seconds_to_block", report->seconds_to_block);
    set_real(root, "chance_in_a_day", report->chance_in_a_day);

    json_t *history = set_child(root, "history", json_object());
    set_count(history, "step_seconds", STATUS_HISTORY_STEP);
    json_t *rates = set_child(history, "rates", json_array());
    for (size_t i = 0; i < report->history_count; i++)
        json_array_append_new(rates, json_real(report->history[i]));
}

/* The page shows these, so that it reads like the terminal and formats nothing itself. */
static void describe_in_words(json_t *text, const struct status_report *report)
{
    const char *unit = report->unit;
    set_text(text, "uptime", format_duration(report->now.seconds).text);
    set_text(text, "rate", format_si(report->rate, unit).text);
    set_text(text, "peak_rate", format_si(report->peak_rate, unit).text);
    set_text(text, "network_rate", format_si(status_known(report->now.network_rate), unit).text);
    set_text(text, "share", format_percent(report->share).text);
    set_text(text, "time_to_block", format_duration(report->seconds_to_block).text);
    set_text(text, "chance_in_a_day", format_percent(report->chance_in_a_day).text);
    set_text(text, "history",
             format_duration((double)report->history_count * STATUS_HISTORY_STEP).text);
}

static void describe_node(json_t *object, const struct status_node *node)
{
    set_text(object, "url", node->url);
    set_text(object, "name", node->name);
    set_text(object, "state", status_node_state_name(node));
    set_text(object, "trouble", node->trouble);
}

static void describe_device(json_t *object, const struct status_report *report, size_t index)
{
    const struct device_status *device = &report->now.devices[index];
    set_text(object, "id", device->id);
    set_text(object, "name", device->name);
    set_text(object, "state", status_device_state_name(device->state));
    set_real(object, "rate", report->device_rates[index]);
    set_count(object, "attempts", device->attempts);
    set_count(object, "solutions", device->solutions);
    set_count(object, "invalid", device->invalid);
    set_count(object, "restarts", device->restarts);
    set_real(object, "celsius", status_known(device->reading.celsius));
    set_real(object, "watts", status_known(device->reading.watts));
    set_text(set_child(object, "text", json_object()), "rate",
             format_si(report->device_rates[index], report->unit).text);
}

static void describe_find(json_t *object, const struct status_find *find)
{
    set_count(object, "height", find->height);
    set_text(object, "id", find->id);
    set_text(object, "reward", find->reward);
    set_text(object, "state", block_state_name(find->state));
    set_count(object, "time", (uint64_t)find->time);
}

void export_json(FILE *out, const struct status_report *report)
{
    const struct status_snapshot *now = &report->now;
    json_t *root = json_object();
    describe_work(root, now);
    describe_rates(root, report);
    describe_in_words(set_child(root, "text", json_object()), report);

    json_t *nodes = set_child(root, "nodes", json_array());
    for (size_t i = 0; i < now->node_count; i++)
        describe_node(append_object(nodes), &now->nodes[i]);
    json_t *devices = set_child(root, "devices", json_array());
    for (size_t i = 0; i < now->device_count; i++)
        describe_device(append_object(devices), report, i);
    json_t *blocks = set_child(root, "blocks", json_object());
    for (enum block_state state = 0; state < BLOCK_STATES; state++)
        set_count(blocks, block_state_name(state), now->blocks[state]);
    json_t *finds = set_child(root, "finds", json_array());
    for (size_t i = 0; i < now->find_count; i++)
        describe_find(append_object(finds), &now->finds[i]);

    json_dumpf(root, out, JSON_COMPACT | JSON_REAL_PRECISION(10));
    fputc('\n', out);
    json_decref(root);
}
