#include "src/work/share.h"

#include "block/pow.h"

#include <inttypes.h>
#include <pthread.h>
#include <string.h>

enum {
    TIME_AHEAD_MAX = 7200, /* seconds past the job's time; nodes take no more */
    SEEN_SLOTS = 1 << 16,
};

/* The hashes of recent shares, by their least significant bytes, in two tables with open
 * addressing. When the newer is half full, the older is emptied and takes its place. */
static struct {
    pthread_mutex_t lock;
    uint64_t tables[2][SEEN_SLOTS];
    size_t newer;
    size_t count;
} seen = {.lock = PTHREAD_MUTEX_INITIALIZER};

/* The key's slot, or the empty one where it belongs. */
static uint64_t *slot_for(uint64_t *table, uint64_t key)
{
    size_t i = (key >> 32) % SEEN_SLOTS;
    while (table[i] && table[i] != key)
        i = (i + 1) % SEEN_SLOTS;
    return &table[i];
}

static bool is_first_sight(const struct block_pow_hash *hash)
{
    uint64_t key;
    memcpy(&key, hash->bytes, sizeof key);
    key |= 1;
    pthread_mutex_lock(&seen.lock);
    uint64_t *slot = slot_for(seen.tables[seen.newer], key);
    bool is_first = !*slot && !*slot_for(seen.tables[!seen.newer], key);
    if (is_first)
        *slot = key;
    if (is_first && ++seen.count == SEEN_SLOTS / 2) {
        seen.newer = !seen.newer;
        seen.count = 0;
        memset(seen.tables[seen.newer], 0, sizeof seen.tables[0]);
    }
    pthread_mutex_unlock(&seen.lock);
    return is_first;
}

static bool check_header(struct error *why, const struct block_job *job,
                         const struct block_share *share)
{
    if (share->version != job->version)
        return error_set(why, "its version is %08" PRIx32 ", not the job's %08" PRIx32,
                         share->version, job->version);
    if (share->time == job->time)
        return true;
    if (share->time < job->min_time || share->time > (uint64_t)job->time + TIME_AHEAD_MAX)
        return error_set(why, "its time is %+" PRId64 " s from the job's, which is out of range",
                         (int64_t)share->time - job->time);
    return true;
}

static bool is_stale(struct jobs *jobs, const struct job *job)
{
    const struct job *current = jobs_current(jobs);
    bool has_moved = !current || !block_id_equal(&current->block->parent, &job->block->parent);
    job_release(current);
    return has_moved;
}

/* The hash comes first, since it costs far less than checking a solution. */
static enum share_result judge(struct jobs *jobs, struct share_verdict *verdict,
                               const struct job *job, const struct block_share *share,
                               const struct block_target *target, const struct share_finder *finder)
{
    const struct block_job *block = job->block;
    if (!check_header(&verdict->why, block, share))
        return SHARE_INVALID;
    uint8_t input[BLOCK_INPUT_MAX];
    block_job_input(block, input, share);
    struct block_pow_hash hash = block_pow_hash(&block->pow, input, share->solution);
    struct block_target reached;
    memcpy(reached.bytes, hash.bytes, sizeof reached.bytes);
    verdict->work = block_target_work(&reached);

    bool is_block = block_target_met(&block->target, &hash);
    bool is_wanted = is_block || block_target_met(&job->share_target, &hash);
    if (!is_wanted && !(target && block_target_met(target, &hash))) {
        error_format(&verdict->why, "the hash %s is above the target",
                     block_display(hash.bytes).text);
        return SHARE_LOW;
    }
    if (!block_pow_check_solution(&block->pow, &verdict->why, input, share->solution))
        return SHARE_INVALID;
    if (!is_first_sight(&hash))
        return SHARE_DUPLICATE;
    if (is_wanted)
        job->source->submit(job->source->context, job, share, finder);
    if (is_block)
        return SHARE_BLOCK;
    return is_stale(jobs, job) ? SHARE_STALE : SHARE_ACCEPTED;
}

void share_submit(struct jobs *jobs, struct share_verdict *verdict, const struct job *job,
                  const struct block_share *share, const struct block_target *target,
                  const struct share_finder *finder)
{
    verdict->result = judge(jobs, verdict, job, share, target, finder);
    if (verdict->result == SHARE_INVALID)
        verdict->work = 0;
}
