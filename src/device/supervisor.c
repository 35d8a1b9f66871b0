#include "src/device/supervisor.h"

#include "src/device/search.h"
#include "src/device/select.h"
#include "src/device/thermal.h"
#include "src/util/clock.h"
#include "src/util/log.h"
#include "src/util/thread.h"

#include <stdlib.h>
#include <string.h>

enum {
    RESTARTS_MAX = 3,  /* before a device is retired */
    PARDON = 3600,     /* seconds of sound work after which its faults are forgotten */
    HANDOVER_MAX = 10, /* seconds for old workers to free their memory before new ones start */
};

static const double TICK = 0.05;
static const double RESTART_DELAYS[RESTARTS_MAX + 1] = {0, 0.2, 1, 5}; /* by number of faults */

struct hand {
    struct seat seat;
    struct thermal *thermal;
    struct worker *worker; /* or NULL */
    bool is_wanted;        /* for the present work */
    enum device_state state;
    unsigned faults;
    uint64_t restarts;
    double since; /* when its worker started, or failed */
};

struct supervisor {
    pthread_mutex_t lock; /* never held across a call on a driver */
    struct miner *miner;
    struct hand hands[GPU_DEVICES_MAX];
    size_t count;
    struct block_pow pow; /* what they are set up for */
    bool is_light;        /* the CPU alone, because the work is easy */
};

/* Whether one core is done sooner than a GPU's driver has started. */
static bool is_easy(const struct block_job *job)
{
    enum {
        EASY_HASHES = 1 << 17,
        EASY_SOLVES = 32,
        SMALL_N = 96
    };
    const struct block_algorithm *algorithm = job->pow.algorithm;
    double nonces = hunt_nonces_per_block(algorithm, &job->target);
    if (algorithm->family == BLOCK_EQUIHASH)
        return algorithm->n <= SMALL_N && nonces <= EASY_SOLVES;
    return nonces <= EASY_HASHES;
}

static void await_workers(struct supervisor *supervisor, double seconds)
{
    double deadline = clock_now() + seconds;
    for (size_t i = 0; i < GPU_DEVICES_MAX && clock_now() < deadline;) {
        struct error error;
        pthread_mutex_lock(&supervisor->lock);
        struct worker *worker = supervisor->hands[i].worker;
        if (worker)
            worker_dismiss(worker);
        enum worker_health health = worker ? worker_check(worker, &error) : WORKER_ENDED;
        pthread_mutex_unlock(&supervisor->lock);
        if (health == WORKER_ENDED || health == WORKER_FAILED)
            i++;
        else
            clock_sleep(0.001);
    }
}

static struct hand *hand_for(struct supervisor *supervisor, const struct gpu_device *device)
{
    for (size_t i = 0; i < supervisor->count; i++)
        if (strcmp(supervisor->hands[i].seat.device.id, device->id) == 0)
            return &supervisor->hands[i];
    struct hand *hand = &supervisor->hands[supervisor->count++];
    hand->seat.device = *device;
    struct error error;
    if (device->pci[0] &&
        !(hand->thermal = thermal_start(&error, &hand->seat, supervisor->miner->options->max_temp)))
        log_warn("%s", error.text);
    return hand;
}

/* Sets the devices up for the job's proof of work, in place of any other. */
static bool muster(struct supervisor *supervisor, const struct block_job *job)
{
    const struct options *options = supervisor->miner->options;
    struct devices chosen = {.items = {gpu_cpu()}, .count = 1};
    struct error error;
    supervisor->pow = job->pow;
    supervisor->is_light = options->devices.count == 0 && is_easy(job);
    if (supervisor->is_light) {
        log_info("the target is so easy that the CPU alone is used");
    } else if (!devices_choose(&chosen, &error, options, job->pow.algorithm)) {
        log_error("%s", error.text);
        return false;
    }

    await_workers(supervisor, HANDOVER_MAX);
    pthread_mutex_lock(&supervisor->lock);
    for (size_t i = 0; i < supervisor->count; i++) {
        struct hand *hand = &supervisor->hands[i];
        worker_release(hand->worker);
        hand->worker = NULL;
        hand->is_wanted = false;
        hand->faults = 0;
        hand->state = DEVICE_IDLE;
    }
    for (size_t i = 0; i < chosen.count; i++)
        hand_for(supervisor, &chosen.items[i])->is_wanted = true;
    pthread_mutex_unlock(&supervisor->lock);
    return true;
}

static void note_fault(struct hand *hand, const struct error *error)
{
    worker_release(hand->worker);
    hand->worker = NULL;
    hand->faults = clock_now() > hand->since + PARDON ? 1 : hand->faults + 1;
    hand->since = clock_now();
    if (hand->faults > RESTARTS_MAX) {
        hand->state = DEVICE_RETIRED;
        log_error("%s is retired after %d restarts: %s", hand->seat.device.id, RESTARTS_MAX,
                  error->text);
    } else {
        hand->state = DEVICE_RESTARTING;
        hand->restarts++;
        log_warn("%s is restarting: %s", hand->seat.device.id, error->text);
    }
}

static void tend(struct supervisor *supervisor, struct hand *hand)
{
    struct error error;
    if (!hand->worker) {
        if (clock_now() < hand->since + RESTART_DELAYS[hand->faults])
            return;
        hand->since = clock_now();
        hand->worker = worker_start(&error, supervisor->miner, &hand->seat, &supervisor->pow);
    }
    switch (hand->worker ? worker_check(hand->worker, &error) : WORKER_FAILED) {
    case WORKER_STARTING:
        hand->state = hand->faults ? DEVICE_RESTARTING : DEVICE_STARTING;
        break;
    case WORKER_MINING:
        hand->state = DEVICE_MINING;
        break;
    case WORKER_IDLE:
    case WORKER_ENDED:
        hand->state = hand->seat.is_too_hot ? DEVICE_TOO_HOT : DEVICE_IDLE;
        break;
    case WORKER_FAILED:
        note_fault(hand, &error);
        break;
    }
}

/* False if every device that is wanted has retired. */
static bool tend_all(struct supervisor *supervisor)
{
    bool has_any = supervisor->count == 0;
    pthread_mutex_lock(&supervisor->lock);
    for (size_t i = 0; i < supervisor->count; i++) {
        struct hand *hand = &supervisor->hands[i];
        if (hand->is_wanted && hand->state != DEVICE_RETIRED) {
            tend(supervisor, hand);
            has_any = true;
        }
    }
    pthread_mutex_unlock(&supervisor->lock);
    if (!has_any)
        log_error("stopping: no working device is left");
    return has_any;
}

static void *run_supervisor(void *argument)
{
    struct supervisor *supervisor = argument;
    struct jobs *jobs = supervisor->miner->jobs;
    const struct job *job = NULL;
    bool ok = true;
    while (ok && !jobs_have_ended(jobs)) {
        if (jobs_take(jobs, &job, supervisor->count ? 0 : TICK) &&
            (!supervisor->count || !block_pow_equal(&job->block->pow, &supervisor->pow) ||
             (supervisor->is_light && !is_easy(job->block))))
            ok = muster(supervisor, job->block);
        ok = ok && tend_all(supervisor);
        clock_sleep(supervisor->count ? TICK : 0);
    }
    job_release(job);
    if (!ok)
        jobs_end(jobs, EXIT_NO_DEVICE);
    return NULL;
}

struct supervisor *supervisor_start(struct error *error, struct miner *miner)
{
    struct supervisor *supervisor = calloc(1, sizeof *supervisor);
    if (!supervisor) {
        error_format(error, "out of memory");
        return NULL;
    }
    pthread_mutex_init(&supervisor->lock, NULL);
    supervisor->miner = miner;
    if (miner->options->devices.is_none ||
        thread_start(error, "supervisor", run_supervisor, supervisor))
        return supervisor;
    free(supervisor);
    return NULL;
}

size_t supervisor_describe(struct supervisor *supervisor,
                           struct device_status devices[GPU_DEVICES_MAX])
{
    pthread_mutex_lock(&supervisor->lock);
    size_t count = supervisor->count;
    for (size_t i = 0; i < supervisor->count; i++) {
        struct hand *hand = &supervisor->hands[i];
        struct device_status *shown = &devices[i];
        *shown = (struct device_status){.state = hand->state,
                                        .attempts = hand->seat.attempts,
                                        .solutions = hand->seat.solutions,
                                        .invalid = hand->seat.invalid,
                                        .restarts = hand->restarts,
                                        .best_work = hand->seat.best_work,
                                        .is_unused = !hand->is_wanted,
                                        .reading = thermal_reading(hand->thermal)};
        log_clean(shown->id, sizeof shown->id, hand->seat.device.id);
        log_clean(shown->name, sizeof shown->name, hand->seat.device.name);
    }
    pthread_mutex_unlock(&supervisor->lock);
    return count;
}

void supervisor_finish(struct supervisor *supervisor, double seconds)
{
    await_workers(supervisor, seconds);
}
