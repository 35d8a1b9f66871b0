#include "src/status/export.h"

#include "src/status/health.h"
#include "src/util/format.h"
#include "src/util/print.h"

#include <math.h>

static void set_text(json_t *object, const char *key, const char *text)
{
    json_object_set_new(object, key, *text ? print_text(text) : json_null());
}

static void set_real(json_t *object, const char *key, double value)
{
    json_object_set_new(object, key, isfinite(value) ? json_real(value) : json_null());
}

static void set_count(json_t *object, const char *key, uint64_t count)
{
    json_object_set_new(object, key, json_integer((json_int_t)count));
}

static void set_known_count(json_t *object, const char *key, uint64_t count)
{
    json_object_set_new(object, key, count ? json_integer((json_int_t)count) : json_null());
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

static void describe_work(json_t *root, const struct status_report *report)
{
    const struct status_snapshot *now = &report->now;
    set_text(root, "version", ADIT_VERSION);
    set_real(root, "uptime_seconds", now->seconds);
    set_text(root, "state", health_state_name(report->health.state));
    set_text(root, "reason", report->health.reason.text);
    set_child(root, "healthy", json_boolean(report->health.is_healthy));
    set_text(root, "chain", now->chain ? now->chain->chain.title : "");
    set_text(root, "network", now->chain ? now->chain->key.network : "");
    set_text(root, "ticker", now->chain ? now->chain->chain.ticker : "");
    set_text(root, "algorithm", now->algorithm ? now->algorithm->name : "");
    set_text(root, "payee", now->payee);
    set_known_count(root, "height", now->height);
    set_count(root, "templates", now->nodes.templates + now->client.jobs);
    set_child(root, "generate",
              now->generate_total ? json_pack("{sIsI}", "done", (json_int_t)now->generate_done,
                                              "total", (json_int_t)now->generate_total)
                                  : json_null());
}

static void describe_figures(json_t *root, const struct status_report *report)
{
    set_text(root, "unit", report->unit);
    set_real(root, "rate", report->rate);
    set_real(root, "network_rate", report->network_rate);
    set_real(root, "share", report->share);
    set_real(root, "block_work", status_known(report->now.block_work));
    set_real(root, "seconds_to_block", report->seconds_to_block);
    set_real(root, "chance_in_a_day", report->chance_in_a_day);
    set_real(root, "difficulty", report->difficulty);
    set_real(root, "best_share", report->best_share);
    set_real(root, "effort", report->effort.blocks);
    set_real(root, "reward", report->reward);
    set_real(root, "coins_a_day", report->coins_a_day);
    set_real(root, "watts", report->watts);
    set_real(root, "cost_a_day", report->cost_a_day);
    set_real(root, "break_even_price", report->break_even_price);

    json_t *history = set_child(root, "history", json_object());
    set_count(history, "step_seconds", STATUS_HISTORY_STEP);
    json_t *rates = set_child(history, "rates", json_array());
    for (size_t i = 0; i < report->history_count; i++)
        json_array_append_new(rates, json_real(report->history[i]));
}

/* The page and the terminal show these, and format nothing themselves. */
static void describe_in_words(json_t *text, const struct status_report *report)
{
    const struct status_snapshot *now = &report->now;
    const char *unit = report->unit, *ticker = now->chain ? now->chain->chain.ticker : "";
    set_text(text, "uptime", format_duration(now->seconds).text);
    set_text(text, "rate", format_si(report->rate, unit).text);
    set_text(text, "peak_rate", format_si(report->peak_rate, unit).text);
    set_text(text, "network_rate", format_si(report->network_rate, unit).text);
    set_text(text, "share", format_percent(report->share).text);
    set_text(text, "time_to_block", format_duration(report->seconds_to_block).text);
    set_text(text, "chance_in_a_day", format_percent(report->chance_in_a_day).text);
    set_text(text, "history",
             format_duration((double)report->history_count * STATUS_HISTORY_STEP).text);
    set_text(text, "difficulty", format_difficulty(report->difficulty).text);
    set_text(text, "best_share", format_difficulty(report->best_share).text);
    set_text(text, "effort", format_ratio(report->effort.blocks).text);
    set_text(text, "reward",
             now->chain && now->reward ? block_chain_amount(&now->chain->chain, now->reward).text
                                       : "-");
    set_text(text, "coins_a_day", format_amount(report->coins_a_day, ticker).text);
    set_text(text, "cost_a_day", format_amount(report->cost_a_day, "").text);
    set_text(text, "break_even_price", format_amount(report->break_even_price, "").text);
}

static void describe_source(json_t *object, const char *url, bool is_up, bool is_in_use,
                            const char *error)
{
    set_text(object, "url", url);
    set_text(object, "state", !is_up ? "down" : is_in_use ? "in use" : "standby");
    set_text(object, "trouble", error);
}

static void describe_node(json_t *object, const struct status_report *report, size_t index)
{
    const struct node_status *node = &report->now.nodes.nodes[index];
    describe_source(object, node->url, health_node_is_up(report, index), node->is_in_use,
                    health_node_error(report, index));
    set_text(object, "name", node->name);
}

/* Returns the object's "text". */
static json_t *describe_shares(json_t *object, const struct stratum_shares *shares)
{
    set_count(object, "accepted", shares->accepted);
    set_count(object, "stale", shares->stale);
    set_count(object, "invalid", shares->invalid);
    set_real(object, "best_share", shares->best);
    json_t *text = set_child(object, "text", json_object());
    set_text(text, "best_share", format_difficulty(status_known(shares->best)).text);
    return text;
}

static void describe_pool(json_t *object, const struct stratum_pool_status *pool)
{
    describe_source(object, pool->url, pool->is_up, pool->is_in_use, pool->trouble);
    set_real(object, "difficulty", status_known(pool->difficulty));
    set_text(describe_shares(object, &pool->shares), "difficulty",
             format_difficulty(status_known(pool->difficulty)).text);
}

static void describe_worker(json_t *object, const struct stratum_worker_status *worker,
                            const char *unit)
{
    json_object_set_new(object, "name", print_text(worker->name));
    set_text(object, "agent", worker->agent);
    set_count(object, "connections", worker->connections);
    set_real(object, "rate", worker->rate);
    set_real(object, "difficulty", status_known(worker->difficulty));
    set_count(object, "last_seen", (uint64_t)worker->last_seen);
    json_t *text = describe_shares(object, &worker->shares);
    set_text(text, "rate", format_si(worker->rate, unit).text);
    set_text(text, "last_seen", format_duration(difftime(time(NULL), worker->last_seen)).text);
}

static void describe_server(json_t *root, const struct stratum_server_status *server,
                            const char *unit)
{
    json_t *workers = set_child(root, "workers", json_array());
    for (size_t i = 0; i < server->worker_count; i++)
        describe_worker(append_object(workers), &server->workers[i], unit);
    json_t *object = set_child(root, "stratum", server->address[0] ? json_object() : json_null());
    if (!json_is_object(object))
        return;
    set_text(object, "address", server->address);
    set_count(object, "connections", server->connections);
    set_real(object, "rate", server->rate);
    set_text(describe_shares(object, &server->shares), "rate", format_si(server->rate, unit).text);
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

static void describe_block(json_t *object, const struct status_snapshot *now,
                           const struct submitter_block *block)
{
    struct status_confirmations confirmations = status_confirmations(now, block);
    set_count(object, "height", block->height);
    set_text(object, "id", block_display(block->id.bytes).text);
    set_text(object, "reward", block->reward.text);
    set_text(object, "state", block_state_name(block->state));
    set_count(object, "time", (uint64_t)block->time);
    set_known_count(object, "confirmations", confirmations.have);
    set_known_count(object, "confirmations_needed", confirmations.need);
}

json_t *export_json(const struct status_report *report)
{
    const struct status_snapshot *now = &report->now;
    json_t *root = json_object();
    describe_work(root, report);
    describe_figures(root, report);
    describe_in_words(set_child(root, "text", json_object()), report);

    json_t *nodes = set_child(root, "nodes", json_array());
    for (size_t i = 0; i < now->nodes.count; i++)
        describe_node(append_object(nodes), report, i);
    json_t *pools = set_child(root, "pools", json_array());
    for (size_t i = 0; i < now->client.pool_count; i++)
        describe_pool(append_object(pools), &now->client.pools[i]);
    json_t *devices = set_child(root, "devices", json_array());
    for (size_t i = 0; i < now->device_count; i++)
        describe_device(append_object(devices), report, i);
    describe_server(root, &now->server, report->unit);
    json_t *counts = set_child(root, "blocks", json_object());
    for (enum block_state state = 0; state < BLOCK_STATES; state++)
        set_count(counts, block_state_name(state), now->blocks.counts[state]);
    json_t *blocks = set_child(root, "finds", json_array());
    for (size_t i = 0; i < now->blocks.latest_count; i++)
        describe_block(append_object(blocks), now, &now->blocks.latest[i]);
    return root;
}
