#include "src/device/worker.h"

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

struct worker {
    atomic_uint references;
    atomic_bool is_dismissed;
    atomic_int health;
    atomic_uint_least64_t step;
    struct error failure;         /* set before `health` says so */
    struct hang_check hang_check; /* worker_check's own */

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

static void drop_reference(struct worker *worker)
{
    if (atomic_fetch_sub(&worker->references, 1) == 1)
        free(worker);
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
static bool renew_range(struct worker *worker, struct error *error)
{
    const struct job *job = worker->job;
    struct range *old = worker->range;
    struct nonce_range nonces;
    if (is_usable(old, job) || !job_take_range(job, &nonces))
        return true;
    struct range *range = malloc(sizeof *range);
    if (!range)
        return error_set(error, "out of memory");
    *range = (struct range){.job = job_hold(job), .nonces = nonces, .older = old};
    range->batch.tag = range;
    block_job_input(job->block, range->batch.input, &nonces.share);
    worker->range = range;
    return true;
}

/* Keeps the device's queue full of the present job, but where one block is all that is wanted and
 * the target is easy, asks for little more than that takes. */
static bool feed(struct worker *worker, struct error *error)
{
    const struct job *job = worker->job;
    struct search *search = &worker->search;
    double wanted = round(search_nonces_per_block(worker->pow.algorithm, &job->block->target));
    uint64_t most = job->is_solo ? (uint64_t)fmin(fmax(wanted, 1), 0x1p62) : UINT64_MAX;
    while (gpu_has_room(search->gpu)) {
        if (!renew_range(worker, error))
            return false;
        struct range *range = worker->range;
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
static struct block_target target_to_verify(struct worker *worker)
{
    if (!worker->pow.algorithm->solution_size)
        return worker->search.batch->target;
    if (clock_now() < worker->sample_due)
        return block_target_from_probability(1 / fmax(1, worker->device->best_work));
    worker->sample_due = clock_now() + SAMPLE_INTERVAL;
    return block_target_from_probability(1);
}

static bool submit_result(struct worker *worker, struct error *error, struct range *range,
                          size_t index)
{
    struct search_result result;
    if (!search_result(&worker->search, &result, error, index))
        return false;
    struct block_share share = range->nonces.share;
    job_set_nonce(range->job, &share, result.nonce);
    if (result.solution)
        memcpy(share.solution, result.solution, worker->pow.algorithm->solution_size);

    struct device *device = worker->device;
    struct block_target target = target_to_verify(worker);
    struct share_verdict verdict;
    share_submit(worker->miner->jobs, &verdict, range->job, &share, &target,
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
static bool judge_batch(struct worker *worker, struct error *error)
{
    struct search *search = &worker->search;
    struct range *range = search->batch->tag;
    free_ranges(&range->older);
    range->in_flight -= search->batch->count;
    uint64_t invalid = 0;
    for (size_t i = 0; i < search->results.count && !range->is_solved; i++)
        invalid += !submit_result(worker, error, range, i);
    struct device *device = worker->device;
    device->invalid += invalid;
    if (invalid > 0)
        return error_set(error, "it returned an invalid result: %s", error->text);
    device->attempts += search->batch->count;
    if (worker->pow.algorithm->solution_size)
        device->solutions += search->results.count;
    return search_check_yield(search, error);
}

static bool is_ending(struct worker *worker)
{
    return worker->is_dismissed || jobs_have_ended(worker->miner->jobs);
}

/* Whether there is a job for this device, after waiting up to `seconds` for one. */
static bool take_job(struct worker *worker, double seconds)
{
    if (worker->is_dismissed)
        return false;
    if (!worker->device->is_too_hot) {
        if (!jobs_take(worker->miner->jobs, &worker->job, seconds))
            return false;
        if (block_pow_equal(&worker->job->block->pow, &worker->pow))
            return true;
    }
    clock_sleep(seconds);
    return false;
}

/* One batch, or a short wait. */
static bool mine_step(struct worker *worker, struct error *error)
{
    const struct gpu_search *gpu = worker->search.gpu;
    struct duty_cycle *cycle = &worker->duty_cycle;
    bool has_job = take_job(worker, gpu_in_flight(gpu) ? 0 : IDLE_WAIT);
    bool is_resting = has_job && !duty_cycle_allows(cycle, gpu_in_flight(gpu) > 0, clock_now());
    if (has_job && !is_resting && !feed(worker, error))
        return false;
    worker->health = gpu_in_flight(gpu) || is_resting ? WORKER_MINING : WORKER_IDLE;
    if (gpu_in_flight(gpu)) {
        if (!search_collect(&worker->search, error) || !judge_batch(worker, error))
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

static bool mine(struct worker *worker, struct error *error)
{
    const struct gpu_device *info = &worker->device->info;
    if (!search_open(&worker->search, error, info, &worker->pow, worker->miner->options))
        return false;
    worker->step = STEP_SELFTEST;
    if (!selftest_run(&worker->search, error))
        return false;
    log_info("%s (%s) passed its %s, and mines %s", info->id, info->name,
             selftest_name(&worker->pow), worker->pow.algorithm->name);
    while (gpu_in_flight(worker->search.gpu) || !is_ending(worker)) {
        worker->step++;
        if (!mine_step(worker, error))
            return false;
    }
    return true;
}

static void *run_worker(void *argument)
{
    struct worker *worker = argument;
    bool ok = mine(worker, &worker->failure);
    search_close(&worker->search);
    job_release(worker->job);
    free_ranges(&worker->range);
    worker->health = ok ? WORKER_ENDED : WORKER_FAILED;
    drop_reference(worker);
    return NULL;
}

struct worker *worker_start(struct error *error, struct miner *miner, struct device *device,
                            const struct block_pow *pow)
{
    struct worker *worker = malloc(sizeof *worker);
    if (!worker) {
        error_format(error, "out of memory");
        return NULL;
    }
    *worker = (struct worker){
        .references = 2,
        .health = WORKER_STARTING,
        .hang_check.is_low_priority = search_is_low_priority(&device->info, miner->options),
        .miner = miner,
        .device = device,
        .pow = *pow,
        .duty_cycle.percent = miner->options->intensity,
    };
    if (thread_start(error, device->info.id, run_worker, worker))
        return worker;
    free(worker);
    return NULL;
}

enum worker_health worker_check(struct worker *worker, struct error *error)
{
    enum worker_health health = (enum worker_health)worker->health;
    if (health == WORKER_FAILED)
        *error = worker->failure;
    if (health == WORKER_FAILED || health == WORKER_ENDED ||
        !hang_check_fails(&worker->hang_check, worker->step, clock_now()))
        return health;
    error_format(error, "it hangs");
    return WORKER_FAILED;
}

void worker_dismiss(struct worker *worker)
{
    worker->is_dismissed = true;
}

void worker_release(struct worker *worker)
{
    if (!worker)
        return;
    worker_dismiss(worker);
    drop_reference(worker);
}
