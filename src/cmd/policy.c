#include "src/cmd/policy.h"

#include "src/cmd/generate/plan.h"
#include "src/cmd/pacer.h"
#include "src/node/nodes.h"
#include "src/node/poller.h"
#include "src/submit/replay.h"
#include "src/submit/submitter.h"
#include "src/work/jobs.h"

enum {
    REJECTIONS_MAX = 3 /* in a row: more mining would be wasted */
};

const struct policy *policy_choose(const struct options *options)
{
    if (options->command != OPTIONS_GENERATE)
        return &policy_mine;
    return plan_detour(options) ? &policy_branch : &policy_generate;
}

bool policy_follow_tips(struct miner *miner, struct error *error)
{
    bool ok = replay_start(error, miner);
    for (size_t node = 0; ok && node < nodes_count(miner->nodes); node++)
        ok = poller_start(error, miner, node, submitter_source(miner->submitter));
    return ok;
}

bool policy_has_no_rival(struct miner *miner, struct error *why, const struct job *job)
{
    if (replay_is_awaited())
        return error_set(why, "reading the journal");
    return !submitter_holds(miner->submitter, &job->block->parent) ||
           error_set(why, "a found block awaits its verdict");
}

static bool may_mine(struct miner *miner, struct error *why, const struct job *job)
{
    return !pacer_is_paused(miner, why, job) && policy_has_no_rival(miner, why, job);
}

/* Only the devices' blocks count: a remote miner chooses its own time, and must not be able to end
 * the run. */
static void count_rejections(struct miner *miner, const struct submit_news *news)
{
    static unsigned rejections;
    if (news->before != BLOCK_PENDING)
        return;
    if (news->outcome->state == BLOCK_ACCEPTED)
        rejections = 0;
    if (news->outcome->state == BLOCK_REJECTED && news->finder == QUEUE_DEVICE &&
        ++rejections == REJECTIONS_MAX) {
        log_error("stopping: the node rejected %d blocks in a row; try `adit check`",
                  REJECTIONS_MAX);
        jobs_end(miner->jobs, EXIT_REJECTED);
    }
}

const struct policy policy_mine = {
    .start = policy_follow_tips,
    .edit_template = pacer_read_template,
    .is_paused = pacer_is_paused,
    .may_mine = may_mine,
    .may_submit = pacer_may_submit,
    .tick = pacer_tick,
    .on_verdict = count_rejections,
    .is_service = true,
};
