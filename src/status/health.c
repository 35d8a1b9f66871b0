#include "src/status/health.h"

#include "src/util/log.h"

static void set_state(struct status_health *health, enum status_state state, const char *reason)
{
    health->state = state;
    error_format(&health->reason, "%s", reason);
}

bool health_node_is_up(const struct status_report *report, size_t node)
{
    return report->now.nodes.nodes[node].is_up && !report->health.is_stuck[node];
}

const char *health_node_error(const struct status_report *report, size_t node)
{
    if (report->health.is_stuck[node])
        return "the thread that polls the node is stuck, perhaps on the disk that holds the "
               "cookie; restart adit";
    return report->now.nodes.nodes[node].error;
}

/* The first source with an error gives the reason, unless one is paused. */
static void judge_without_job(struct status_report *report)
{
    const struct status_snapshot *now = &report->now;
    struct status_health *health = &report->health;
    set_state(health, now->nodes.templates || now->client.jobs ? STATUS_IDLE : STATUS_STARTING,
              now->client.pool_count ? "waiting for the pool" : "waiting for the node");
    if (now->wait.text[0])
        set_state(health, STATUS_IDLE, now->wait.text);
    for (size_t i = now->client.pool_count; i-- > 0;)
        if (now->client.pools[i].trouble[0])
            set_state(health, STATUS_IDLE, now->client.pools[i].trouble);
    for (size_t i = now->nodes.count; i-- > 0;) {
        bool is_paused = now->nodes.nodes[i].is_paused && !health->is_stuck[i];
        if (health_node_error(report, i)[0] && health->state != STATUS_PAUSED)
            set_state(health, is_paused ? STATUS_PAUSED : STATUS_IDLE,
                      health_node_error(report, i));
    }
}

/* Returns whether the devices have every reason to be working. */
static bool judge_with_job(struct status_report *report, bool has_devices)
{
    const struct status_snapshot *now = &report->now;
    struct status_health *health = &report->health;
    size_t counts[DEVICE_STATES] = {0};
    for (size_t i = 0; i < now->device_count; i++)
        counts[now->devices[i].state] += !now->devices[i].is_unused;

    bool is_held = now->pause.text[0] || now->hold.text[0];
    bool is_between_jobs = counts[DEVICE_IDLE] && !is_held;
    if (counts[DEVICE_MINING] || (now->server.connections && !now->pauses_workers))
        set_state(health, STATUS_MINING, "");
    else if (now->pause.text[0])
        set_state(health, STATUS_PAUSED, now->pause.text);
    else if (!has_devices)
        set_state(health, STATUS_READY, "no miner is connected");
    else if (is_held)
        set_state(health, STATUS_IDLE, now->hold.text);
    else if (counts[DEVICE_TOO_HOT])
        set_state(health, STATUS_IDLE, "the devices are too hot");
    else if (counts[DEVICE_RESTARTING])
        set_state(health, STATUS_IDLE, "the devices are restarting");
    else
        set_state(health, is_between_jobs ? STATUS_MINING : STATUS_STARTING,
                  is_between_jobs ? "" : "the devices are starting");
    return has_devices && !is_held && !counts[DEVICE_TOO_HOT];
}

/* Why work that goes on, or is about to, cannot be relied on; or NULL. */
static const char *find_doubt(const struct status_report *report)
{
    for (size_t i = 0; i < report->now.nodes.count; i++) {
        const struct node_status *node = &report->now.nodes.nodes[i];
        if (report->health.is_stuck[i] || (node->is_in_use && node->error[0]))
            return health_node_error(report, i);
    }
    return NULL;
}

void health_judge(struct status_report *report, const struct options *options, bool has_progress)
{
    const struct status_snapshot *now = &report->now;
    struct status_health *health = &report->health;
    double call = options->rpc_timeout + HEALTH_CALL_SLACK, calls = HEALTH_CALLS * call;
    double stuck_before = now->clock - (now->has_job ? calls : call);
    bool has_stuck_submitter =
        now->blocks.oldest_call != 0 && now->blocks.oldest_call < now->clock - calls;
    bool has_stuck_poller = false;
    for (size_t i = 0; i < now->nodes.count; i++)
        has_stuck_poller |= health->is_stuck[i] = now->nodes.nodes[i].heard < stuck_before;

    bool has_devices = !options->devices.is_none;
    if (!now->has_job)
        judge_without_job(report);
    if (!now->has_job || !judge_with_job(report, has_devices) || has_progress)
        health->progress = now->seconds;

    health->is_healthy = health->state != STATUS_STARTING && health->state != STATUS_IDLE;
    const char *doubt = has_stuck_submitter ? "a thread that submits blocks is stuck; restart adit"
                                            : find_doubt(report);
    if (!doubt && health->state == STATUS_MINING && has_devices && report->rate == 0)
        doubt = "the rate is 0";
    if (health->is_healthy && doubt) {
        health->is_healthy = false;
        set_state(health, health->state, doubt);
    }

    /* While another node gives work, a restart for one poller would only interrupt it. */
    health->needs_restart = (has_stuck_poller && !now->has_job) || has_stuck_submitter ||
                            now->seconds > health->progress + HEALTH_DEVICE_LIMIT;
}

const char *health_state_name(enum status_state state)
{
    static const char *const names[] = {
        [STATUS_STARTING] = "starting", [STATUS_MINING] = "mining", [STATUS_READY] = "ready",
        [STATUS_PAUSED] = "paused",     [STATUS_IDLE] = "idle",
    };
    return names[state];
}

struct error health_describe(const struct status_health *health)
{
    struct error words;
    error_format(&words, "%s%s%s", health_state_name(health->state),
                 health->reason.text[0] ? ": " : "", health->reason.text);
    log_clean(words.text, sizeof words.text, words.text);
    return words;
}
