#include "src/status/collect.h"

#include "src/util/pause.h"

#include <string.h>

static void collect_job(struct status_snapshot *snapshot, struct miner *miner,
                        const struct job *job)
{
    const struct block_job *block = job->block;
    snapshot->algorithm = block->pow.algorithm;
    snapshot->height = block->height;
    snapshot->reward = block->reward;
    snapshot->block_work = block_target_work(&block->target);
    memcpy(snapshot->payee, block->payee_text, sizeof snapshot->payee);

    struct error why;
    snapshot->pauses_workers =
        miner->policy->is_paused && miner->policy->is_paused(miner, &why, job);
    if (snapshot->pauses_workers)
        snapshot->pause = why;
    else if (pause_is_set())
        error_format(&snapshot->pause, "by the user; the key p or SIGUSR2 resumes");
    else if (!jobs_may_mine(miner->jobs, &why, job))
        snapshot->hold = why;
}

void status_collect(struct status_snapshot *snapshot, struct miner *miner)
{
    if (miner->nodes) {
        nodes_describe(miner->nodes, &snapshot->nodes);
        snapshot->chain = nodes_chain(miner->nodes);
    }
    if (miner->submitter)
        submitter_describe(miner->submitter, &snapshot->blocks);
    if (miner->supervisor)
        snapshot->device_count = supervisor_describe(miner->supervisor, snapshot->devices);
    if (miner->server)
        stratum_server_describe(miner->server, &snapshot->server);
    if (miner->client)
        stratum_client_describe(miner->client, &snapshot->client);
    if (miner->policy->progress)
        miner->policy->progress(miner, &snapshot->generate_done, &snapshot->generate_total);

    const struct job *job = jobs_current(miner->jobs);
    snapshot->has_job = job;
    snapshot->pause.text[0] = snapshot->hold.text[0] = '\0';
    if (job)
        collect_job(snapshot, miner, job);
    job_release(job);
}
