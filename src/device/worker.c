#include "src/device/worker.h"

#include "src/device/selftest.h"
#include "src/util/clock.h"
#include "src/util/thread.h"
#include "src/work/share.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum {
    START_LIMIT = 300, /* seconds to open a device and test it; a driver may compile kernels */
    HANG_LIMIT = 10,   /* seconds for a batch, plus HANG_FACTOR times the slowest so far */
    HANG_FACTOR = 10,
    OVERDUE_MAX = 20, /* checks past that limit: the whole process may only have been suspended */
};

static const double IDLE_WAIT = 0.1;

/* Checking every Equihash solution of a fast card would take much of a core. Any that could be a
 * block is checked; of the rest, one this often. */
static const double SAMPLE_INTERVAL = 0.04;

/* A range of nonces with its job. */
struct range {
    const struct job *job; /* a reference */
    struct nonce_range nonces;
    bool is_solved; /* its job has given the one block that it is good for */
};

struct worker {
    atomic_uint references;
    atomic_bool is_dismissed;
    atomic_int health;
    _Atomic double deadline; /* for the call on the device that is under way */
    struct error failure;    /* set before `health` says so */
    unsigned overdue;        /* worker_check's own */

    /* The thread's own. */
    struct miner *miner;
    struct seat *seat;
    struct block_pow pow;
    struct hunt hunt;
    const struct job *job; /* the latest taken */
    struct range range;    /* what is left of it */
    uint8_t input[BLOCK_INPUT_MAX];
    struct range flights[GPU_DEPTH_MAX]; /* by the hunt's slots */
    double slowest;
    double sample_due;
};

static void drop_reference(struct worker *worker)
{
    if (atomic_fetch_sub(&worker->references, 1) == 1)
        free(worker);
}

static bool begin_range(struct worker *worker)
{
    struct range *range = &worker->range;
    bool ok = job_take_range(worker->job, &range->nonces);
    job_assign(&range->job, ok ? worker->job : NULL);
    block_job_input(worker->job->block, worker->input, &range->nonces.share);
    return ok;
}

/* Nonces of the present job that are with the device. */
static double nonces_in_flight(const struct worker *worker)
{
    const struct hunt *hunt = &worker->hunt;
    double count = 0;
    for (uint64_t i = hunt->collected; i < hunt->submitted; i++)
        if (worker->flights[i % GPU_DEPTH_MAX].job == worker->job)
            count += hunt->batches[i % GPU_DEPTH_MAX].count;
    return count;
}

/* Keeps the device's queue full of the present job, but for an easy target asks for little more
 * than one block takes. */
static bool feed(struct worker *worker, struct error *error)
{
    const struct job *job = worker->job;
    struct nonce_range *left = &worker->range.nonces;
    struct hunt *hunt = &worker->hunt;
    struct block_target target = hunt_probe_target(hunt);
    if (block_target_work(&job->share_target) < block_target_work(&target))
        target = job->share_target;
    double wanted = round(hunt_nonces_per_block(worker->pow.algorithm, &job->block->target));
    wanted = job->is_solo ? fmin(fmax(wanted, 1), 0x1p32) : HUGE_VAL;

    while (hunt_has_room(hunt) && nonces_in_flight(worker) < wanted) {
        if ((worker->range.job != job || left->first == left->end) && !begin_range(worker))
            break;
        struct range *flight = &worker->flights[hunt_next_slot(hunt)];
        job_assign(&flight->job, job);
        flight->nonces = *left;
        flight->is_solved = false;
        uint32_t count =
            hunt_submit(hunt, error, worker->input, (uint32_t)left->first,
                        (uint64_t)fmin(wanted, (double)(left->end - left->first)), &target);
        if (count == 0)
            return false;
        left->first += count;
    }
    return true;
}

/* Every hash must meet its batch's target. Any Equihash solution will do, if a sample is due. */
static bool submit_result(struct worker *worker, struct error *error, const struct haul *haul,
                          size_t index)
{
    const struct range *range = &worker->flights[haul->slot];
    const struct job *job = range->job;
    struct candidate candidate = hunt_candidate(&worker->hunt, haul, index);
    if (candidate.nonce - (uint32_t)range->nonces.first >= haul->batch->count)
        return error_set(error, "nonce %" PRIu32 " is outside its batch", candidate.nonce);
    struct block_share share = range->nonces.share;
    job_set_nonce(job, &share, candidate.nonce);

    const struct block_target any = block_target_from_probability(1);
    const struct block_target *target = &haul->batch->target;
    if (candidate.solution) {
        memcpy(share.solution, candidate.solution, worker->pow.algorithm->solution_size);
        target = clock_now() >= worker->sample_due ? &any : NULL;
        worker->sample_due = target ? clock_now() + SAMPLE_INTERVAL : worker->sample_due;
    }
    struct share_verdict verdict;
    share_submit(worker->miner->jobs, &verdict, job, &share, target,
                 &(struct share_finder){.name = worker->seat->device.id});
    for (size_t i = 0; i < GPU_DEPTH_MAX && verdict.result == SHARE_BLOCK && job->is_solo; i++)
        worker->flights[i].is_solved |= worker->flights[i].job == job;
    if (verdict.result == SHARE_INVALID || (verdict.result == SHARE_LOW && target))
        return error_set(error, "%s", verdict.why.text);
    if (verdict.result != SHARE_LOW)
        worker->seat->best_work = fmax(worker->seat->best_work, verdict.work);
    /* Where only the nonce can vary, two jobs may have the same header. */
    bool may_repeat = !candidate.solution && !job->block->coinbase.bytes;
    return verdict.result != SHARE_DUPLICATE || may_repeat ||
           error_set(error, "a result for nonce %" PRIu32 " came twice", candidate.nonce);
}

/* An invalid result fails the device, but only after the rest have been looked through for a
 * block. */
static bool judge(struct worker *worker, struct error *error, const struct haul *haul)
{
    uint64_t invalid = 0;
    for (size_t i = 0; i < haul->finds.count && !worker->flights[haul->slot].is_solved; i++)
        invalid += !submit_result(worker, error, haul, i);
    struct seat *seat = worker->seat;
    seat->invalid += invalid;
    if (invalid > 0)
        return error_set(error, "it returned an invalid result: %s", error->text);
    seat->attempts += haul->batch->count;
    if (worker->pow.algorithm->family == BLOCK_EQUIHASH)
        seat->solutions += haul->finds.count;
    return hunt_check_yield(&worker->hunt, error, haul);
}

static bool take_work(struct worker *worker, double seconds)
{
    if (!worker->seat->is_too_hot) {
        if (!jobs_take(worker->miner->jobs, &worker->job, seconds))
            return false;
        if (block_pow_equal(&worker->job->block->pow, &worker->pow))
            return true;
    }
    clock_sleep(seconds / 10);
    return false;
}

static bool mine_batch(struct worker *worker, struct error *error)
{
    struct hunt *hunt = &worker->hunt;
    bool has_work = take_work(worker, hunt_in_flight(hunt) ? 0 : IDLE_WAIT);
    double start = clock_now();
    worker->deadline = start + HANG_LIMIT + HANG_FACTOR * worker->slowest;
    if (has_work && !feed(worker, error))
        return false;
    worker->health = hunt_in_flight(hunt) ? WORKER_MINING : WORKER_IDLE;
    if (!hunt_in_flight(hunt)) {
        clock_sleep(has_work ? IDLE_WAIT : 0); /* every nonce of the job is searched */
        return true;
    }
    struct haul haul;
    if (!hunt_collect(hunt, &haul, error))
        return false;
    worker->slowest = fmax(worker->slowest, clock_now() - start);
    return judge(worker, error, &haul);
}

static bool mine(struct worker *worker, struct error *error)
{
    const struct gpu_device *device = &worker->seat->device;
    if (!hunt_open(&worker->hunt, error, device, &worker->pow, worker->miner->options))
        return false;
    double start = clock_now();
    if (!selftest_run(&worker->hunt, error))
        return false;
    worker->slowest = clock_now() - start;
    log_info("%s (%s) passed its known-answer test, and mines %s", device->id, device->name,
             worker->pow.algorithm->name);
    while (!worker->is_dismissed && !jobs_have_ended(worker->miner->jobs))
        if (!mine_batch(worker, error))
            return false;
    return true;
}

static void *run_worker(void *argument)
{
    struct worker *worker = argument;
    bool ok = mine(worker, &worker->failure);
    hunt_close(&worker->hunt);
    job_release(worker->job);
    job_release(worker->range.job);
    for (size_t i = 0; i < GPU_DEPTH_MAX; i++)
        job_release(worker->flights[i].job);
    worker->health = ok ? WORKER_ENDED : WORKER_FAILED;
    drop_reference(worker);
    return NULL;
}

struct worker *worker_start(struct error *error, struct miner *miner, struct seat *seat,
                            const struct block_pow *pow)
{
    struct worker *worker = malloc(sizeof *worker);
    if (!worker) {
        error_format(error, "out of memory");
        return NULL;
    }
    *worker = (struct worker){.references = 2,
                              .health = WORKER_STARTING,
                              .deadline = clock_now() + START_LIMIT,
                              .miner = miner,
                              .seat = seat,
                              .pow = *pow};
    if (thread_start(error, seat->device.id, run_worker, worker))
        return worker;
    free(worker);
    return NULL;
}

enum worker_health worker_check(struct worker *worker, struct error *error)
{
    enum worker_health health = (enum worker_health)worker->health;
    if (health == WORKER_FAILED)
        *error = worker->failure;
    if (health == WORKER_FAILED || health == WORKER_ENDED)
        return health;
    worker->overdue = clock_now() > worker->deadline ? worker->overdue + 1 : 0;
    if (worker->overdue <= OVERDUE_MAX)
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
