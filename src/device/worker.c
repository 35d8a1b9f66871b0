#include "src/device/worker.h"

#include "src/device/selftest.h"
#include "src/node/failover.h"
#include "src/submit/queue.h"
#include "src/util/clock.h"
#include "src/util/log.h"
#include "src/util/thread.h"

#include <sodium.h>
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

/* A stretch of nonces under one header. */
struct range {
    struct work work; /* a reference */
    struct block_extra_nonce extra;
};

struct worker {
    atomic_uint references;
    atomic_bool is_dismissed;
    atomic_int health;
    _Atomic double deadline; /* for the call on the device that is under way */
    struct error failure;    /* set before `health` says so */
    unsigned overdue;        /* worker_check's own */

    /* The thread's own. */
    const struct miner *run;
    struct seat *seat;
    struct block_pow pow;
    struct worker_share share;
    struct hunt hunt;
    struct work work; /* the latest taken */
    struct range range;
    uint8_t input[BLOCK_INPUT_MAX];
    uint64_t next, end;                  /* the range's nonces */
    struct range flights[GPU_DEPTH_MAX]; /* by the hunt's slots */
    uint64_t solved;                     /* the serial of the last work that gave a block */
    double slowest;
    double sample_due;
};

static void drop_reference(struct worker *worker)
{
    if (atomic_fetch_sub(&worker->references, 1) == 1)
        free(worker);
}

static void copy_range(struct range *to, const struct range *from)
{
    block_job_hold(from->work.job);
    block_job_release(to->work.job);
    *to = *from;
}

/* A fresh random extra nonce keeps devices, processes and restarts apart with no coordination. */
static void begin_range(struct worker *worker)
{
    struct range range = {.work = worker->work};
    randombytes_buf(&range.extra, sizeof range.extra);
    copy_range(&worker->range, &range);
    block_job_input(range.work.job, worker->input, &range.extra);
    struct worker_share share =
        range.work.job->nonce_only ? worker->share : (struct worker_share){0, 1};
    worker->next = ((uint64_t)share.index << 32) / share.count;
    worker->end = ((uint64_t)(share.index + 1) << 32) / share.count;
}

/* Nonces of the present work that are with the device. */
static double nonces_in_flight(const struct worker *worker)
{
    const struct hunt *hunt = &worker->hunt;
    double count = 0;
    for (uint64_t i = hunt->collected; i < hunt->submitted; i++)
        if (worker->flights[i % GPU_DEPTH_MAX].work.serial == worker->work.serial)
            count += hunt->batches[i % GPU_DEPTH_MAX].count;
    return count;
}

/* Keeps the device's queue full of the present work, but for an easy target asks for little more
 * than one block takes. */
static bool feed(struct worker *worker, struct error *error)
{
    const struct block_job *job = worker->work.job;
    struct hunt *hunt = &worker->hunt;
    struct block_target target = hunt_probe_target(hunt);
    if (block_target_work(&job->target) < block_target_work(&target))
        target = job->target;
    double wanted = round(hunt_nonces_per_block(job->pow.algorithm, &job->target));
    wanted = fmin(fmax(wanted, 1), 0x1p32);

    while (hunt_has_room(hunt) && nonces_in_flight(worker) < wanted) {
        bool is_spent = worker->next == worker->end;
        if (worker->range.work.serial != worker->work.serial || (is_spent && !job->nonce_only))
            begin_range(worker);
        else if (is_spent)
            break;
        copy_range(&worker->flights[hunt_next_slot(hunt)], &worker->range);
        uint32_t count =
            hunt_submit(hunt, error, worker->input, (uint32_t)worker->next,
                        (uint64_t)fmin(wanted, (double)(worker->end - worker->next)), &target);
        if (count == 0)
            return false;
        worker->next += count;
    }
    return true;
}

static struct find *make_find(const struct miner *run, const struct range *range,
                              const struct candidate *candidate)
{
    const struct block_job *job = range->work.job;
    const struct failover_chain *chain = failover_chain(run->failover);
    struct find *find = find_new();
    if (!find)
        return NULL;
    find->chain = chain->key;
    find->parent = job->parent;
    find->height = job->height;
    find->reward = job->reward;
    find->reward_text = block_chain_amount(&chain->chain, job->reward);
    find->time = time(NULL);
    snprintf(find->payee, sizeof find->payee, "%s", job->payee_text);
    snprintf(find->node, sizeof find->node, "%s", run->nodes.endpoints[range->work.node].url);
    find->workid = job->workid ? strdup(job->workid) : NULL;
    find->hex =
        block_job_assemble(job, &find->id, &range->extra, candidate->nonce, candidate->solution);
    if (find->hex)
        return find;
    find_release(find);
    return NULL;
}

/* The block goes out however old its job is: only the node can say that it is too late. */
static void hand_in(struct worker *worker, const struct range *range,
                    const struct candidate *candidate)
{
    const struct miner *run = worker->run;
    worker->solved = range->work.serial;
    if (!dispatch_claim(run->dispatch, &range->work))
        return;
    struct find *find;
    while (!(find = make_find(run, range, candidate))) {
        log_error("out of memory for a found block; trying again");
        clock_sleep(1);
    }
    queue_add(run->queue, find);
    log_write(run->options->command == OPTIONS_GENERATE ? LOG_LEVEL_DEBUG : LOG_LEVEL_INFO,
              "%s found block %s at height %u", worker->seat->device.id,
              block_display(find->id.bytes).text, find->height);
    find_release(find);
}

/* An invalid find fails the device, but only after the rest have been looked through for a block.
 * One block is all that a job is good for. */
static bool judge(struct worker *worker, struct error *error, const struct haul *haul)
{
    const struct range *range = &worker->flights[haul->slot];
    uint64_t invalid = 0;
    for (size_t i = 0; i < haul->finds.count && worker->solved != range->work.serial; i++) {
        struct candidate candidate = hunt_candidate(&worker->hunt, haul, i);
        struct block_pow_hash hash =
            block_pow_hash(&worker->pow, candidate.input, candidate.solution);
        bool is_block = block_target_met(&range->work.job->target, &hash);
        if (candidate.solution && !is_block) {
            if (clock_now() < worker->sample_due)
                continue;
            worker->sample_due = clock_now() + SAMPLE_INTERVAL;
        }
        bool is_proven = is_block && !candidate.solution; /* by its hash alone */
        if (!is_proven && !hunt_verify(&worker->hunt, error, haul, i))
            invalid++;
        else if (is_block)
            hand_in(worker, range, &candidate);
    }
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
        if (!dispatch_take(worker->run->dispatch, &worker->work, seconds))
            return false;
        if (block_pow_equal(&worker->work.job->pow, &worker->pow) &&
            worker->work.serial != worker->solved)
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
    if (!hunt_open(&worker->hunt, error, device, &worker->pow, worker->run->options))
        return false;
    double start = clock_now();
    if (!selftest_run(&worker->hunt, error))
        return false;
    worker->slowest = clock_now() - start;
    log_info("%s (%s) passed its known-answer test, and mines %s", device->id, device->name,
             worker->pow.algorithm->name);
    while (!worker->is_dismissed && !dispatch_is_closed(worker->run->dispatch))
        if (!mine_batch(worker, error))
            return false;
    return true;
}

static void *run_worker(void *argument)
{
    struct worker *worker = argument;
    bool ok = mine(worker, &worker->failure);
    hunt_close(&worker->hunt);
    block_job_release(worker->work.job);
    block_job_release(worker->range.work.job);
    for (size_t i = 0; i < GPU_DEPTH_MAX; i++)
        block_job_release(worker->flights[i].work.job);
    worker->health = ok ? WORKER_ENDED : WORKER_FAILED;
    drop_reference(worker);
    return NULL;
}

struct worker *worker_start(struct error *error, const struct miner *run, struct seat *seat,
                            const struct block_pow *pow, struct worker_share share)
{
    struct worker *worker = malloc(sizeof *worker);
    if (!worker) {
        error_format(error, "out of memory");
        return NULL;
    }
    *worker = (struct worker){.references = 2,
                              .health = WORKER_STARTING,
                              .deadline = clock_now() + START_LIMIT,
                              .run = run,
                              .seat = seat,
                              .pow = *pow,
                              .share = share};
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
