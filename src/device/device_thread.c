#include "src/device/device_thread.h"

#include "src/device/selftest.h"
#include "src/device/timing.h"
#include "src/util/clock.h"
#include "src/util/thread.h"
#include "src/work/share.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

static const double IDLE_WAIT = 0.1;

/* Checking every Equihash solution of a fast card would take much of a core. Any that is a share or
 * the best so far is checked; of the rest, one this often. */
static const double SAMPLE_INTERVAL = 0.04;

/* A range of nonces with its job: the tag of each batch that is cut from it. */
struct range {
    const struct job *job;     /* a reference */
    struct nonce_range nonces; /* those not yet submitted */
    struct gpu_batch batch;    /* what its batches have in common */
    uint64_t in_flight;        /* nonces */
    bool is_solved;            /* its job has given the one block that it is good for */
    struct range *older;       /* kept while that may have batches in flight */
};

struct device_thread {
    atomic_uint references;
    atomic_bool is_dismissed;
    atomic_int health;
    atomic_uint_least64_t step;
    struct error failure;         /* set before `health` says so */
    struct hang_check hang_check; /* device_thread_check's own */

    /* The thread's own. */
    struct miner *miner;
    struct device *device;
    struct block_pow pow;
    struct search search;
    const struct job *job; /* the latest taken */
    struct range *range;   /* the newest, or NULL */
    struct duty_cycle duty_cycle;
    double sample_due;
};

static void drop_reference(struct device_thread *thread)
{
    if (atomic_fetch_sub(&thread->references, 1) == 1)
        free(thread);
}

/* Frees the range and all older ones. */
static void free_ranges(struct range **list)
{
    for (struct range *range; (range = *list); free(range)) {
        *list = range->older;
        job_release(range->job);
    }
}

static struct block_target easier(struct block_target a, struct block_target b)
{
    return block_target_work(&b) < block_target_work(&a) ? b : a;
}

static bool is_usable(const struct range *range, const struct job *job)
{
    return range && range->job == job && range->nonces.first < range->nonces.end &&
           !range->is_solved;
}

/* Begins a new range unless the newest has nonces of the present job left. If the job has none
 * either, the newest stays as it is. */
static bool renew_range(struct device_thread *thread, struct error *error)
{
    const struct job *job = thread->job;
    struct range *old = thread->range;
    struct nonce_range nonces;
    if (is_usable(old, job) || !job_take_range(job, &nonces))
        return true;
    struct range *range = malloc(sizeof *range);
    if (!range)
        return error_set(error, "out of memory");
    *range = (struct range){.job = job_hold(job), .nonces = nonces, .older = old};
    range->batch.tag = range;
    block_job_input(job->block, range->batch.input, &nonces.share);
    thread->range = range;
    if (old && !block_id_equal(&old->job->block->parent, &job->block->parent))
        gpu_withdraw(thread->search.gpu);
    return true;
}

/* Keeps the device's queue full of the present job, but where one block is all that is wanted and
 * the target is easy, asks for little more than that takes. */
static bool feed(struct device_thread *thread, struct error *error)
{
    const struct job *job = thread->job;
    struct search *search = &thread->search;
    double wanted = round(search_nonces_per_block(thread->pow.algorithm, &job->block->target));
    uint64_t most = job->is_solo ? (uint64_t)fmin(fmax(wanted, 1), 0x1p62) : UINT64_MAX;
    while (gpu_has_room(search->gpu)) {
        if (!renew_range(thread, error))
            return false;
        struct range *range = thread->range;
        if (!is_usable(range, job) || range->in_flight >= most)
            break;
        range->batch.target =
            easier(search_probe_target(search), easier(job->share_target, job->block->target));
        struct nonce_range *left = &range->nonces;
        uint32_t count = search_submit(search, error, range->batch, (uint32_t)left->first,
                                       MIN(most, left->end - left->first));
        if (count == 0)
            return false;
        left->first += count;
        range->in_flight += count;
    }
    return true;
}

/* What a result must reach to be verified, though it is no share. */
static struct block_target target_to_verify(struct device_thread *thread)
{
    if (!thread->pow.algorithm->solution_size)
        return thread->search.batch->target;
    if (clock_now() < thread->sample_due)
        return block_target_from_probability(1 / fmax(1, thread->device->best_work));
    thread->sample_due = clock_now() + SAMPLE_INTERVAL;
    return block_target_from_probability(1);
}

static bool submit_result(struct device_thread *thread, struct error *error, struct range *range,
                          size_t index)
{
    struct search_result result;
    if (!search_result(&thread->search, &result, error, index))
        return false;
    struct block_share share = range->nonces.share;
    job_set_nonce(range->job, &share, result.nonce);
    if (result.solution)
        memcpy(share.solution, result.solution, thread->pow.algorithm->solution_size);

    struct device *device = thread->device;
    struct block_target target = target_to_verify(thread);
    struct share_verdict verdict;
    share_submit(thread->miner->jobs, &verdict, range->job, &share, &target,
                 &(struct share_finder){.name = device->info.id});
    /* A device gives every Equihash solution, but only those hashes that meet its target. */
    if (verdict.result == SHARE_LOW && result.solution)
        return true;
    if (verdict.result == SHARE_LOW || verdict.result == SHARE_INVALID)
        return error_set(error, "%s", verdict.why.text);
    device->best_work = fmax(device->best_work, verdict.work);
    range->is_solved = verdict.result == SHARE_BLOCK && range->job->is_solo;
    return true;
}

/* An invalid result fails the device, but only after the rest have been looked through for a
 * block. */
static bool judge_batch(struct device_thread *thread, struct error *error)
{
    struct search *search = &thread->search;
    struct range *range = search->batch->tag;
    free_ranges(&range->older);
    range->in_flight -= search->batch->count;
    uint64_t invalid = 0;
    for (size_t i = 0; i < search->results.count && !range->is_solved; i++)
        invalid += !submit_result(thread, error, range, i);
    struct device *device = thread->device;
    device->invalid += invalid;
    if (invalid > 0)
        return error_set(error, "it returned an invalid result: %s", error->text);
    device->attempts += search->batch->count;
    if (thread->pow.algorithm->solution_size)
        device->solutions += search->results.count;
    return search_check_yield(search, error);
}

static bool is_ending(struct device_thread *thread)
{
    return thread->is_dismissed || jobs_have_ended(thread->miner->jobs);
}

/* Whether there is a job for this device, after waiting up to `seconds` for one. */
static bool take_job(struct device_thread *thread, double seconds)
{
    if (thread->is_dismissed)
        return false;
    if (!thread->device->is_too_hot) {
        if (!jobs_take(thread->miner->jobs, &thread->job, seconds))
            return false;
        if (block_pow_equal(&thread->job->block->pow, &thread->pow))
            return true;
    }
    clock_sleep(seconds);
    return false;
}

/* One batch, or a short wait. */
static bool mine_step(struct device_thread *thread, struct error *error)
{
    const struct gpu_search *gpu = thread->search.gpu;
    struct duty_cycle *cycle = &thread->duty_cycle;
    bool has_job = take_job(thread, gpu_in_flight(gpu) ? 0 : IDLE_WAIT);
    bool is_resting = has_job && !duty_cycle_allows(cycle, gpu_in_flight(gpu) > 0, clock_now());
    if (has_job && !is_resting && !feed(thread, error))
        return false;
    thread->health = gpu_in_flight(gpu) || is_resting ? DEVICE_THREAD_MINING : DEVICE_THREAD_IDLE;
    if (gpu_in_flight(gpu)) {
        if (!search_collect(&thread->search, error) || !judge_batch(thread, error))
            return false;
        if (!gpu_in_flight(gpu))
            duty_cycle_rest(cycle, clock_now());
    } else if (is_resting) {
        clock_sleep(fmin(IDLE_WAIT, fmax(0, cycle->rest_until - clock_now())));
    } else if (has_job) {
        clock_sleep(IDLE_WAIT); /* every nonce of the job is searched */
    }
    return true;
}

static bool mine(struct device_thread *thread, struct error *error)
{
    const struct gpu_device *info = &thread->device->info;
    if (!search_open(&thread->search, error, info, &thread->pow, thread->miner->options))
        return false;
    thread->step = STEP_SELFTEST;
    if (!selftest_run(&thread->search, error))
        return false;
    log_info("%s (%s) passed its %s, and mines %s", info->id, info->name,
             selftest_name(&thread->pow), thread->pow.algorithm->name);
    while (gpu_in_flight(thread->search.gpu) || !is_ending(thread)) {
        thread->step++;
        if (!mine_step(thread, error))
            return false;
    }
    return true;
}

static void *run(void *argument)
{
    struct device_thread *thread = argument;
    bool ok = mine(thread, &thread->failure);
    search_close(&thread->search);
    job_release(thread->job);
    free_ranges(&thread->range);
    thread->health = ok ? DEVICE_THREAD_ENDED : DEVICE_THREAD_FAILED;
    drop_reference(thread);
    return NULL;
}

struct device_thread *device_thread_start(struct error *error, struct miner *miner,
                                          struct device *device, const struct block_pow *pow)
{
    struct device_thread *thread = malloc(sizeof *thread);
    if (!thread) {
        error_format(error, "out of memory");
        return NULL;
    }
    *thread = (struct device_thread){
        .references = 2,
        .health = DEVICE_THREAD_STARTING,
        .hang_check.is_low_priority = search_is_low_priority(&device->info, miner->options),
        .miner = miner,
        .device = device,
        .pow = *pow,
        .duty_cycle.percent = miner->options->intensity,
    };
    if (thread_start(error, device->info.id, run, thread))
        return thread;
    free(thread);
    return NULL;
}

enum device_thread_health device_thread_check(struct device_thread *thread, struct error *error)
{
    enum device_thread_health health = (enum device_thread_health)thread->health;
    if (health == DEVICE_THREAD_FAILED)
        *error = thread->failure;
    if (health == DEVICE_THREAD_FAILED || health == DEVICE_THREAD_ENDED ||
        !hang_check_fails(&thread->hang_check, thread->step, clock_now()))
        return health;
    error_format(error, "it hangs");
    return DEVICE_THREAD_FAILED;
}

void device_thread_dismiss(struct device_thread *thread)
{
    thread->is_dismissed = true;
}

void device_thread_release(struct device_thread *thread)
{
    if (!thread)
        return;
    device_thread_dismiss(thread);
    drop_reference(thread);
}
