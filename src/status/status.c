#include "src/status/status.h"

#include "src/status/collect.h"
#include "src/status/http.h"
#include "src/status/terminal.h"
#include "src/util/clock.h"
#include "src/util/event.h"

#include <systemd/sd-daemon.h>

static const double INTERVAL = 0.45;

static struct {
    struct miner *miner;
    struct status_board *board;
    struct status_snapshot snapshot;
    double start, due;
} run;

enum exit_code status_start(struct miner *miner)
{
    struct error error;
    run.miner = miner;
    run.start = clock_now();
    run.board = status_open(&error);
    const struct options_bind *place = &miner->options->api_bind;
    if (!run.board || (place->host[0] && !api_start(run.board, &error, place))) {
        log_error("%s", error.text);
        return run.board ? EXIT_USAGE : EXIT_SYSTEM;
    }
    if (miner->options->on_event && !event_start(&error, miner->options->on_event)) {
        log_error("%s", error.text);
        return EXIT_SYSTEM;
    }
    sd_notify(0, "READY=1");
    return EXIT_DONE;
}

static void publish(void)
{
    run.snapshot.seconds = clock_now() - run.start;
    status_publish(run.board, &run.snapshot);
    terminal_update(run.board);
    sd_notify(0, "WATCHDOG=1");
}

void status_waiting(const char *reason)
{
    run.snapshot.state = STATUS_IDLE;
    log_clean(run.snapshot.reason, sizeof run.snapshot.reason, reason);
    publish();
}

void status_tick(void)
{
    if (clock_now() < run.due)
        return;
    run.due = clock_now() + INTERVAL;
    status_collect(&run.snapshot, run.miner);
    publish();
}

void status_stopping(void)
{
    sd_notify(0, "STOPPING=1");
}

void status_finish(void)
{
    terminal_close();
    event_finish();
}
