#include "src/status/status.h"

#include "src/status/collect.h"
#include "src/status/effort.h"
#include "src/status/health.h"
#include "src/status/http.h"
#include "src/status/outages.h"
#include "src/status/terminal.h"
#include "src/util/clock.h"
#include "src/util/event.h"
#include "src/util/keys.h"
#include "src/util/pause.h"
#include "src/util/shutdown.h"

#include <systemd/sd-daemon.h>

static const double INTERVAL = 0.45;

static struct {
    struct miner *miner;
    struct stats stats;
    struct status_report report;
    struct outages outages;
    double start, due;
} run;

static void update_report(void)
{
    const struct options *options = run.miner->options;
    struct status_report *report = &run.report;
    status_collect(&report->now, run.miner);
    report->now.clock = clock_now();
    report->now.seconds = report->now.clock - run.start;
    struct stats_step step = stats_update(&run.stats, report);
    report->effort = effort_update(&report->now, step.effort,
                                   run.miner->policy->is_service ? options->state_dir : NULL);
    stats_forecast(report, options->power_price);
    health_judge(report, options, step.has_progress);
    outages_update(&run.outages, report);
    if (options->api_bind.host[0])
        http_publish(report);
}

enum exit_code status_start(struct miner *miner)
{
    const struct options *options = miner->options;
    run.miner = miner;
    run.start = clock_now();
    update_report();

    struct error error;
    enum exit_code code = EXIT_DONE;
    bool serves = options->api_bind.host[0], is_service = miner->policy->is_service;
    if ((options->on_event && !event_start(&error, options->on_event)) ||
        (serves && is_service && !http_start_patiently(&error, &options->api_bind)))
        code = EXIT_SYSTEM;
    else if (serves && !is_service && !http_start(&error, &options->api_bind))
        code = EXIT_USAGE;
    if (code == EXIT_DONE)
        sd_notify(0, "READY=1");
    else
        log_error("%s", error.text);
    return code;
}

static void feed_watchdog(const struct status_health *health)
{
    static bool was_stuck;
    if (!health->needs_restart)
        sd_notify(0, "WATCHDOG=1");
    else if (!was_stuck)
        log_error("adit is stuck and needs a restart, which systemd's watchdog sees to if there is "
                  "one: %s",
                  health_describe(health).text);
    was_stuck = health->needs_restart;
}

static void obey_keys(void)
{
    for (int key; (key = keys_read());) {
        if (key == 'p')
            pause_set(!pause_is_set());
        if (key == 'q')
            shutdown_request(run.miner->shutdown, EXIT_DONE);
    }
}

static void tick(void)
{
    obey_keys();
    if (clock_now() < run.due)
        return;
    run.due = clock_now() + INTERVAL;
    update_report();
    feed_watchdog(&run.report.health);
    /* `generate` leaves what is typed ahead to the shell. */
    bool has_keys = run.miner->policy->is_service && log_is_live() && keys_claim();
    const char *keys = pause_is_set() ? "p resume   q quit" : "p pause   q quit";
    terminal_update(&run.report, has_keys ? keys : NULL);
}

void status_waiting(const char *reason)
{
    error_format(&run.report.now.wait, "%s", reason);
    tick();
}

void status_tick(void)
{
    run.report.now.wait.text[0] = '\0';
    tick();
}

void status_stopping(void)
{
    sd_notify(0, "STOPPING=1");
    update_report();
    effort_save();
}

void status_finish(void)
{
    terminal_close();
    effort_finish();
    event_finish();
}
