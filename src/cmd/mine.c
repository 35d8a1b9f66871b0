/* From template to accepted block. Each step has a thread, so that none can hold up another:
 *
 *   poller   polls a node, and offers a job made from each template      one for each node
 *   worker   takes the chosen job, searches it, and verifies each find   one for each device
 *   journal_writer   writes a found block to the journal
 *   submitter  submits it, and looks for it on the node's best chain       one for each node
 *   auditor  follows it afterwards, through reorganisations
 *   supervisor     starts the workers, and restarts them when they fail
 *
 * Jobs pass through src/work/jobs.h and finds through src/submit/queue.h. The main thread only
 * shows the status and waits for the end. */
#include "src/cmd/cmd.h"
#include "src/device/supervisor.h"
#include "src/node/failover.h"
#include "src/node/longpoll.h"
#include "src/node/poller.h"
#include "src/status/http.h"
#include "src/status/terminal.h"
#include "src/submit/auditor.h"
#include "src/submit/queue.h"
#include "src/submit/submitter.h"
#include "src/util/clock.h"
#include "src/util/log.h"

#include <stdlib.h>
#include <systemd/sd-daemon.h>

static const double STATUS_INTERVAL = 0.5;

/* Together these keep a stop within two seconds, whatever is stuck. */
static const double SUPERVISOR_GRACE = 0.3;
static const double QUEUE_GRACE = 1.2;

struct mine {
    struct miner run;
    struct supervisor *supervisor;
    struct status_board *board;
    struct status_snapshot snapshot;
    struct work work;
    size_t node_in_use;
    double start;
};

static enum exit_code fail(enum exit_code code, const struct error *error)
{
    log_error("%s", error->text);
    return code;
}

static void publish(struct mine *mine)
{
    mine->snapshot.seconds = clock_now() - mine->start;
    status_publish(mine->board, &mine->snapshot);
    terminal_update(mine->board);
    sd_notify(0, "WATCHDOG=1");
}

/* True once there are nodes to call. `mine` waits for one to appear, as it would at boot. */
static bool locate(struct mine *mine, enum exit_code *code)
{
    const struct options *options = mine->run.options;
    for (bool is_first = true;; is_first = false) {
        struct error error;
        enum locate_result result = locate_nodes(&mine->run.nodes, &error, options);
        if (result == LOCATE_FOUND)
            return true;
        if (result == LOCATE_WRONG_USAGE || options->command == OPTIONS_GENERATE) {
            *code = fail((enum exit_code)result, &error);
            return false;
        }
        if (is_first)
            log_warn("waiting for a node: %s", error.text);
        mine->snapshot.state = STATUS_IDLE;
        log_clean(mine->snapshot.reason, sizeof mine->snapshot.reason, error.text);
        publish(mine);
        if (shutdown_wait(mine->run.shutdown, code, STATUS_INTERVAL))
            return false;
    }
}

static bool start_threads(struct mine *mine, struct error *error)
{
    struct miner *run = &mine->run;
    const struct options *options = run->options;
    bool is_generating = options->command == OPTIONS_GENERATE;
    if (!(run->dispatch = dispatch_open(error, run->nodes.count, is_generating)) ||
        !(run->failover = failover_open(error, &run->nodes)) ||
        !(run->queue = queue_open(error, run)) ||
        !(mine->supervisor = supervisor_start(error, run)) ||
        (!is_generating && !auditor_start(error, run)))
        return false;
    for (size_t node = 0; node < run->nodes.count; node++)
        if (!submitter_start(error, run, node) || !poller_start(error, run, node) ||
            (options->longpoll && !longpoll_start(error, run, node)))
            return false;
    return true;
}

/* With a job to mine, the state is that of the devices. */
static void describe_effort(struct status_snapshot *snapshot, bool is_held)
{
    size_t counts[STATUS_DEVICE_STATES] = {0};
    for (size_t i = 0; i < snapshot->device_count; i++)
        counts[snapshot->devices[i].state]++;
    const char *reason = "";
    if (is_held)
        reason = "a found block awaits its verdict";
    else if (counts[STATUS_DEVICE_TOO_HOT])
        reason = "the devices are too hot";
    else if (counts[STATUS_DEVICE_RESTARTING])
        reason = "the devices are restarting";

    if (counts[STATUS_DEVICE_MINING] || (!reason[0] && counts[STATUS_DEVICE_IDLE])) {
        snapshot->state = STATUS_MINING;
        reason = "";
    } else {
        snapshot->state = reason[0] ? STATUS_IDLE : STATUS_STARTING;
        reason = reason[0] ? reason : "the devices are starting";
    }
    log_clean(snapshot->reason, sizeof snapshot->reason, reason);
}

static void describe_job(struct mine *mine)
{
    struct status_snapshot *snapshot = &mine->snapshot;
    const struct block_job *job = mine->work.job;
    const struct block_chain *chain = &failover_chain(mine->run.failover)->chain;
    snapshot->algorithm = job->pow.algorithm;
    snapshot->height = job->height;
    snapshot->block_work = block_target_work(&job->target);
    snapshot->network_rate = chain->spacing ? snapshot->block_work / chain->spacing : 0;
    snapshot->nodes[mine->work.node].is_in_use = true;
    log_clean(snapshot->payee, sizeof snapshot->payee, job->payee_text);
    if (mine->work.node != mine->node_in_use)
        log_write(mine->work.node ? LOG_LEVEL_WARN : LOG_LEVEL_INFO,
                  "now mining on %s at height %u%s", mine->run.nodes.endpoints[mine->work.node].url,
                  job->height,
                  mine->work.node ? ", since the nodes before it are failing or trail it" : "");
    mine->node_in_use = mine->work.node;
    describe_effort(snapshot, snapshot->blocks[STATUS_BLOCK_PENDING] > 0);
}

static void show_status(struct mine *mine)
{
    failover_describe(mine->run.failover, &mine->snapshot);
    queue_describe(mine->run.queue, &mine->snapshot);
    supervisor_describe(mine->supervisor, &mine->snapshot);
    if (dispatch_peek(mine->run.dispatch, &mine->work))
        describe_job(mine);
    publish(mine);
}

static enum exit_code run_to_end(struct mine *mine)
{
    const struct options *options = mine->run.options;
    const struct options_bind *bind = &options->api_bind;
    struct error error;
    /* Signals first: every thread that starts later inherits their being blocked. */
    mine->run.shutdown =
        shutdown_open(&error, options->time_limit,
                      options->command == OPTIONS_GENERATE ? EXIT_UNFINISHED : EXIT_DONE);
    if (!mine->run.shutdown || !(mine->board = status_open(&error)))
        return fail(EXIT_SYSTEM, &error);
    if (bind->host[0] && !api_start(mine->board, &error, bind))
        return fail(EXIT_USAGE, &error);
    sd_notify(0, "READY=1");

    enum exit_code code;
    if (!locate(mine, &code))
        return code;
    if (!start_threads(mine, &error))
        return fail(EXIT_SYSTEM, &error);
    do
        show_status(mine);
    while (!shutdown_wait(mine->run.shutdown, &code, STATUS_INTERVAL));

    sd_notify(0, "STOPPING=1");
    dispatch_close(mine->run.dispatch);
    supervisor_finish(mine->supervisor, SUPERVISOR_GRACE);
    return queue_finish(mine->run.queue, QUEUE_GRACE) ? EXIT_DONE : code;
}

enum exit_code cmd_mine(const struct options *options)
{
    static struct mine mine; /* its threads outlive this call */
    mine.run.options = options;
    mine.start = clock_now();
    enum exit_code code = run_to_end(&mine);
    terminal_close();
    return code;
}
