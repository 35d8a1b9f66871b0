/* From template to accepted block. Each step has threads of its own, so that none holds up another:
 *
 *   poller      follows a node's tip, and makes a job of each template     src/node
 *               The table of nodes publishes the job of the best node.     src/work/jobs.h
 *   device      searches that job, under the supervisor                    src/device
 *   server      hands it to other miners, by Stratum                       src/stratum
 *               Each result is a share, and passes one judge.              src/work/share.h
 *   writer      puts a share that is a block in the journal                src/journal
 *   submitter   sends it to each node, and finds it on the best chain      src/submit
 *
 * For a pool, the Stratum client stands in for poller, writer and submitter.
 *
 * What differs between `mine` and `generate` is a policy. The main thread keeps the time, shows the
 * status and waits for the end. */
#include "src/cmd/cmd.h"
#include "src/cmd/policy.h"
#include "src/cmd/pool.h"
#include "src/device/restart.h"
#include "src/device/supervisor.h"
#include "src/node/nodes.h"
#include "src/status/status.h"
#include "src/stratum/client.h"
#include "src/stratum/server.h"
#include "src/submit/submitter.h"
#include "src/util/clock.h"
#include "src/util/pause.h"
#include "src/util/shutdown.h"

static const double TICK = 0.1;
static const double SEARCH_INTERVAL = 0.5;

/* Together these keep a stop within two seconds, whatever is stuck. */
static const double DEVICES_GRACE = 0.3;
static const double MINERS_GRACE = 0.2;
static const double SUBMITTER_GRACE = 1.2;

struct mine {
    struct miner miner;
    struct endpoints endpoints;
    size_t node_in_use;
};

static enum exit_code fail(enum exit_code code, const struct error *error)
{
    log_error("%s", error->text);
    return code;
}

/* True once there are nodes to call. A service waits for one to appear, as it must at boot. */
static bool find_nodes(struct mine *mine, enum exit_code *code)
{
    struct miner *miner = &mine->miner;
    for (bool is_first = true;; is_first = false) {
        struct error error;
        enum endpoints_result result = endpoints_find(&mine->endpoints, &error, miner->options);
        if (result == ENDPOINTS_FOUND)
            return true;
        bool is_service = miner->policy->is_service;
        if (result == ENDPOINTS_WRONG_USAGE || !(is_service || miner->options->wait)) {
            *code = fail((enum exit_code)result, &error);
            return false;
        }
        if (is_first)
            log_write(is_service ? LOG_LEVEL_WARN : LOG_LEVEL_INFO, "waiting for a node: %s",
                      error.text);
        status_waiting(error.text);
        if (shutdown_wait(miner->shutdown, code, is_service ? SEARCH_INTERVAL : TICK))
            return false;
    }
}

/* From the end of a block's way to its start, so that each step finds the next one ready. */
static bool start_mining(struct mine *mine, struct error *error)
{
    struct miner *miner = &mine->miner;
    if (!miner->options->is_pool &&
        (!(miner->nodes = nodes_open(error, &mine->endpoints, miner->jobs)) ||
         !(miner->submitter = submitter_start(error, miner))))
        return false;
    return (miner->supervisor = supervisor_start(error, miner)) &&
           miner->policy->start(miner, error);
}

static void log_failover(struct mine *mine)
{
    const struct job *job = jobs_current(mine->miner.jobs);
    if (job && job->origin != mine->node_in_use) {
        mine->node_in_use = job->origin;
        log_write(job->origin ? LOG_LEVEL_WARN : LOG_LEVEL_INFO, "now mining on %s at height %u%s",
                  nodes_endpoint(mine->miner.nodes, job->origin)->url, job->block->height,
                  job->origin ? ", since the nodes before it are failing or trail it" : "");
    }
    job_release(job);
}

/* For a card that only a new process can use; main() starts that. It would forget a pause. */
static void end_for_restart(struct miner *miner)
{
    struct submitter_status blocks = {0};
    if (miner->submitter)
        submitter_describe(miner->submitter, &blocks);
    if (blocks.counts[BLOCK_PENDING] == 0 && !pause_is_set())
        jobs_end(miner->jobs, EXIT_NO_DEVICE);
}

static enum exit_code keep_time(struct mine *mine)
{
    struct miner *miner = &mine->miner;
    enum exit_code code;
    do {
        if (miner->nodes) {
            nodes_tick(miner->nodes);
            submitter_tick(miner->submitter);
            log_failover(mine);
        }
        if (miner->policy->tick)
            miner->policy->tick(miner, clock_now());
        if (restart_is_asked())
            end_for_restart(miner);
        status_tick();
    } while (!shutdown_wait(miner->shutdown, &code, TICK));
    return code;
}

/* What the devices still find is submitted, and what has no verdict is left in the journal. */
static enum exit_code stop_mining(struct miner *miner, enum exit_code code)
{
    if (!restart_is_due(code))
        status_stopping();
    jobs_end(miner->jobs, code);
    supervisor_finish(miner->supervisor, DEVICES_GRACE);
    if (miner->server)
        stratum_server_finish(miner->server, MINERS_GRACE);
    if (miner->client)
        stratum_client_finish(miner->client, SUBMITTER_GRACE);
    else
        submitter_finish(miner->submitter, SUBMITTER_GRACE);
    return miner->policy->finish ? miner->policy->finish(miner, code) : code;
}

static enum exit_code run(struct mine *mine)
{
    struct miner *miner = &mine->miner;
    const struct options *options = miner->options;
    struct error error;
    /* Signals first: every thread that starts later inherits their being blocked. */
    miner->shutdown = shutdown_open(&error, restart_time_limit(options->time_limit),
                                    miner->policy->is_service ? EXIT_DONE : EXIT_UNFINISHED);
    if (!miner->shutdown || !(miner->jobs = jobs_open(&error, miner)))
        return fail(EXIT_SYSTEM, &error);
    enum exit_code code = status_start(miner);
    if (code != EXIT_DONE || (!options->is_pool && !find_nodes(mine, &code)))
        return code;
    if (!start_mining(mine, &error))
        return fail(EXIT_SYSTEM, &error);
    if (options->stratum_bind.host[0] && !(miner->server = stratum_server_start(&error, miner)))
        return stop_mining(miner, fail(EXIT_SYSTEM, &error));
    return stop_mining(miner, keep_time(mine));
}

enum exit_code cmd_mine(const struct options *options)
{
    static struct mine mine; /* its threads outlive this call */
    mine.miner.options = options;
    mine.miner.policy = options->is_pool ? &policy_pool : policy_choose(options);
    enum exit_code code = run(&mine);
    status_finish();
    return code;
}
