#include "src/cmd/pacer.h"

#include "rpc/block_info.h"
#include "src/cmd/generate/template.h"
#include "src/cmd/pace.h"
#include "src/node/nodes.h"
#include "src/util/clock.h"
#include "src/util/format.h"

#include <math.h>

struct tip {
    struct block_id id;
    uint32_t time;
    double seen;   /* first, by clock_now() */
    double waited; /* from then until its latest template */
    double unit_work;
    size_t idle_count; /* of the transactions in its template when none waits */
};

static struct {
    pthread_mutex_t lock;
    bool has_pace;
    struct pace pace;
    struct tip tips[2 * OPTIONS_URLS_MAX]; /* a ring of the latest */
    size_t tip_count;
} pacer = {.lock = PTHREAD_MUTEX_INITIALIZER};

/* Called with the lock. */
static struct tip *find_tip(const struct block_id *id)
{
    for (size_t i = 0; i < COUNT_OF(pacer.tips); i++)
        if (block_id_equal(&pacer.tips[i].id, id))
            return &pacer.tips[i];
    return NULL;
}

/* Called with the lock. */
static void choose_pace(const struct upstream *upstream)
{
    pacer.has_pace = true;
    pacer.pace = pace_choose(upstream->options, &upstream->chain);
    if (pacer.pace.interval > 0 && !upstream->options->interval.is_set)
        log_info("on this test network, mining only while the tip is at least %s old; --interval "
                 "changes that",
                 format_duration(pacer.pace.interval).text);
}

static bool learn_tip(struct node_error *error, struct upstream *upstream, struct tip *tip,
                      const json_t *template)
{
    struct rpc_block_info info = {.time = UINT32_MAX};
    if (!rpc_block_info(upstream->client, &info, &error->failure, &tip->id) &&
        !rpc_is_unoffered(&error->failure))
        return node_error_from_call(error);
    if (upstream->options->max_difficulty > 0 && info.unit_work == 0)
        return node_error_set(error, NODE_MISCONFIGURED,
                              "--max-difficulty needs the difficulty from getblockheader, which "
                              "this node does not give");
    tip->unit_work = info.unit_work;
    /* Whatever time a block claims, it was made before it was seen. */
    json_int_t now = template_number(template, "curtime");
    tip->time = info.time < now ? info.time : (uint32_t)now;
    return true;
}

bool pacer_read_template(struct miner *miner, struct node_error *error, struct upstream *upstream,
                         json_t *template)
{
    (void)miner;
    struct tip tip = {.id = template_parent(template), .seen = clock_now()};
    pthread_mutex_lock(&pacer.lock);
    if (!pacer.has_pace)
        choose_pace(upstream);
    const struct pace pace = pacer.pace;
    const struct tip *known = find_tip(&tip.id);
    tip = known ? *known : tip;
    pthread_mutex_unlock(&pacer.lock);

    bool needs_header = pace.interval > 0 || pace.max_difficulty > 0;
    if (!known && needs_header && !learn_tip(error, upstream, &tip, template))
        return false;
    tip.waited = clock_now() - tip.seen;
    tip.idle_count = template_extension(template) && !template_extension_is_used(template);

    pthread_mutex_lock(&pacer.lock);
    struct tip *slot = find_tip(&tip.id);
    *(slot ? slot : &pacer.tips[pacer.tip_count++ % COUNT_OF(pacer.tips)]) = tip;
    pthread_mutex_unlock(&pacer.lock);
    return true;
}

/* A template's time stands still while the chain's rules hold it at a bound, which may be until the
 * next block. So a tip is also at least as old as adit's own wait. */
static struct pace measure(struct pace_job *measured, const struct job *job)
{
    const struct block_job *block = job->block;
    pthread_mutex_lock(&pacer.lock);
    const struct pace pace = pacer.pace;
    const struct tip *tip = find_tip(&block->parent);
    /* A job whose parent is forgotten is long outdated. */
    *measured = (struct pace_job){.difficulty = INFINITY};
    if (tip)
        *measured = (struct pace_job){
            fmax((double)block->time - tip->time, tip->waited),
            block->transaction_count > tip->idle_count,
            tip->unit_work ? block_target_work(&block->target) / tip->unit_work : 0};
    pthread_mutex_unlock(&pacer.lock);
    return pace;
}

bool pacer_is_paused(struct miner *miner, struct error *why, const struct job *job)
{
    (void)miner;
    struct pace_job measured;
    struct pace pace = measure(&measured, job);
    return !pace_allows(&pace, why, &measured);
}

bool pacer_may_submit(struct miner *miner, const struct job *job)
{
    struct pace_job measured;
    struct pace pace = measure(&measured, job);
    if (pace.network == BLOCK_MAIN || !pace_is_set(&pace))
        return true;
    struct error why;
    const struct job *current = jobs_current(miner->jobs);
    bool is_outdated = current && current->block->height > job->block->height;
    job_release(current);
    return !is_outdated && pace_allows(&pace, &why, &measured);
}

void pacer_tick(struct miner *miner, double now)
{
    static uint64_t seen;
    static double due = CLOCK_NEVER;
    const struct job *job = jobs_current(miner->jobs);
    if (job && job->id != seen) {
        struct pace_job measured;
        struct pace pace = measure(&measured, job);
        seen = job->id;
        due = now + pace_recheck(&pace, &measured);
    } else if (job && now >= due) {
        due = CLOCK_NEVER;
        rpc_notify_wake(nodes_notify(miner->nodes, job->origin));
    }
    job_release(job);
}
