#include "src/cmd/policy.h"

#include "src/submit/replay.h"
#include "src/submit/submitter.h"
#include "src/work/jobs.h"

enum {
    REJECTIONS_MAX = 3 /* in a row: more mining would be wasted */
};

bool policy_has_no_rival(struct miner *miner, struct error *why, const struct job *job)
{
    if (replay_is_awaited())
        return error_set(why, "reading the journal");
    return !submitter_holds(miner->submitter, &job->block->parent) ||
           error_set(why, "a found block awaits its verdict");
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
    .may_mine = policy_has_no_rival,
    .on_verdict = count_rejections,
    .is_service = true,
};
