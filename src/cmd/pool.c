#include "src/cmd/pool.h"

#include "src/config/options.h"
#include "src/stratum/client.h"
#include "src/stratum/status.h"
#include "src/util/clock.h"
#include "src/work/jobs.h"

#include <signal.h>

static bool start(struct miner *miner, struct error *error)
{
    return (miner->client = stratum_client_start(error, miner, STRATUM_TO_MINE));
}

/* On an easy chain, a second block would only be the first one's rival. */
static bool may_mine(struct miner *miner, struct error *why, const struct job *job)
{
    (void)miner; /* whose `client` may not be set yet */
    return !stratum_client_has_solved(job->source->context, job) ||
           error_set(why, "a found block awaits the next job");
}

const struct policy policy_pool = {.start = start, .may_mine = may_mine, .is_service = true};

/* The client gives up on a login in good time, so this ends. */
static void check_one(const struct block_job **first, struct stratum_client *client, size_t index,
                      pool_check_reporter *report, void *context)
{
    struct stratum_client_status status;
    const struct stratum_pool_status *pool = &status.pools[index];
    const struct job *job;
    for (;; clock_sleep(0.01)) {
        job = stratum_client_job(client, index);
        stratum_client_describe(client, &status);
        if (job || pool->trouble[0])
            break;
    }
    struct error detail;
    if (job) {
        const struct block_pow *its = &job->block->pow;
        error_format(&detail, "%s took the login, and gave a job for %s%s%s at difficulty %g",
                     pool->url, its->algorithm->name, its->pers[0] ? " with " : "", its->pers,
                     pool->difficulty);
        *first = *first ? *first : block_job_hold(job->block);
    } else {
        error_format(&detail, "%s: %s", pool->url, pool->trouble);
    }
    report(context, job ? EXIT_DONE : EXIT_NODE, detail.text);
    job_release(job);
}

void pool_check(const struct block_job **first, const struct options *options,
                pool_check_reporter *report, void *context)
{
    static struct miner miner; /* the client's threads outlive this call */
    miner = (struct miner){.options = options, .policy = &policy_pool};
    signal(SIGPIPE, SIG_IGN);
    struct error error;
    if (!(miner.jobs = jobs_open(&error, &miner)) ||
        !(miner.client = stratum_client_start(&error, &miner, STRATUM_TO_CHECK))) {
        report(context, EXIT_SYSTEM, error.text);
        return;
    }
    for (size_t i = 0; i < options->urls.count; i++)
        check_one(first, miner.client, i, report, context);
}
