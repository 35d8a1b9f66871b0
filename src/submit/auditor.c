#include "src/submit/auditor.h"

#include "src/node/failover.h"
#include "src/submit/queue.h"
#include "src/util/clock.h"
#include "src/util/log.h"
#include "src/util/thread.h"

enum {
    INTERVAL = 1
}; /* seconds between looks at the tip; there is an audit only if it has moved */

static bool audit_find(const struct miner *run, struct session *source, struct trouble *trouble,
                       const struct queue_item *item)
{
    const struct find *find = item->find;
    struct rpc_place place;
    if (!rpc_place(source->client, &place, &trouble->failure, &find->id, find->height))
        return false;
    struct fate fate = find_fate(&item->fate, &place, source->chain.maturity);
    if (!place.is_known && place.standing == RPC_VACANT &&
        item->fate.state != STATUS_BLOCK_REJECTED)
        fate = (struct fate){STATUS_BLOCK_PENDING, {"the node has lost it, so it is sent again"}};
    queue_revise(run->queue, find, &fate);
    return true;
}

static bool audit(const struct miner *run, const struct work *work)
{
    struct queue_item items[QUEUE_WATCHED];
    size_t count = queue_watched(run->queue, items);
    if (count == 0)
        return true;

    struct session source;
    struct trouble trouble;
    bool ok = session_open(&source, &trouble.failure.error, run->options,
                           &run->nodes.endpoints[work->node]) &&
              session_identify(&source, &trouble) &&
              session_check_chain(&source, &trouble, &failover_chain(run->failover)->key) &&
              session_check_synced(&source, &trouble);
    while (count-- > 0) {
        ok = ok && audit_find(run, &source, &trouble, &items[count]);
        find_release(items[count].find);
    }
    if (!ok)
        log_debug("cannot check on past blocks: %s", trouble.failure.error.text);
    rpc_close(source.client);
    return ok;
}

static void *run_auditor(void *argument)
{
    const struct miner *run = argument;
    struct block_id audited = {{0}};
    uint64_t audited_epoch = 0;
    struct work work = {0};
    while (!dispatch_is_closed(run->dispatch)) {
        clock_sleep(INTERVAL);
        if (dispatch_peek(run->dispatch, &work) &&
            (!block_id_equal(&work.job->parent, &audited) || work.epoch != audited_epoch) &&
            audit(run, &work)) {
            audited = work.job->parent;
            audited_epoch = work.epoch;
        }
    }
    block_job_release(work.job);
    return NULL;
}

bool auditor_start(struct error *error, const struct miner *run)
{
    return thread_start(error, "auditor", run_auditor, (void *)run);
}
