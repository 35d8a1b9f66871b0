#include "src/device/supervisor.h"

#include "src/device/restart.h"
#include "src/device/select.h"
#include "src/device/thermal.h"
#include "src/util/clock.h"
#include "src/util/log.h"
#include "src/util/thread.h"

#include <stdlib.h>
#include <string.h>

enum {
    RESTARTS_MAX = 3,   /* before a device is retired */
    FAULT_RESET = 3600, /* seconds of sound work after which its faults are forgotten */
    HANDOVER_MAX = 10,  /* seconds for old threads to free their memory before new ones start */
};

static const double TICK = 0.1;
static const double DRIVERS_INTERVAL = 2;
static const double RESTART_DELAYS[RESTARTS_MAX + 1] = {0, 0.2, 1, 5}; /* by number of faults */

struct entry {
    struct device device;
    struct thermal *thermal;
    struct device_thread *thread; /* or NULL */
    bool is_wanted;               /* for the present work */
    enum device_state state;
    unsigned faults;
    uint64_t restarts;
    double since; /* when its thread started, or failed */
};

struct supervisor {
    pthread_mutex_t lock; /* never held across a call on a driver */
    struct miner *miner;
    struct entry entries[GPU_DEVICES_MAX];
    size_t count;
    struct block_pow pow; /* what they are set up for */
    bool is_cpu_alone;    /* because the work is easy */
    size_t files_listed;  /* the drivers' device files, when the default devices were chosen */
    size_t files_seen;    /* and at the last look */
    double look_due;
};

static void await_threads(struct supervisor *supervisor, double seconds)
{
    double deadline = clock_now() + seconds;
    for (size_t i = 0; i < GPU_DEVICES_MAX && clock_now() < deadline;) {
        struct error error;
        pthread_mutex_lock(&supervisor->lock);
        struct device_thread *thread = supervisor->entries[i].thread;
        if (thread)
            device_thread_dismiss(thread);
        enum device_thread_health health =
            thread ? device_thread_check(thread, &error) : DEVICE_THREAD_ENDED;
        pthread_mutex_unlock(&supervisor->lock);
        if (health == DEVICE_THREAD_ENDED || health == DEVICE_THREAD_FAILED)
            i++;
        else
            clock_sleep(0.001);
    }
}

static struct entry *entry_for(struct supervisor *supervisor, const struct gpu_device *device)
{
    for (size_t i = 0; i < supervisor->count; i++)
        if (strcmp(supervisor->entries[i].device.info.id, device->id) == 0)
            return &supervisor->entries[i];
    struct entry *entry = &supervisor->entries[supervisor->count++];
    entry->device.info = *device;
    struct error error;
    if (device->is_gpu && !(entry->thermal = thermal_start(&error, &entry->device,
                                                           supervisor->miner->options->max_temp)))
        log_warn("%s", error.text);
    return entry;
}

/* Sets the devices up for the job's proof of work, in place of any other. */
static bool start_devices(struct supervisor *supervisor, const struct job *job)
{
    const struct options *options = supervisor->miner->options;
    struct devices chosen = {.items = {gpu_cpu()}, .count = 1};
    struct error error;
    supervisor->pow = job->block->pow;
    supervisor->is_cpu_alone = devices_is_easy(options, job);
    if (supervisor->is_cpu_alone) {
        log_info("the target is so easy that the CPU alone is used");
    } else if (!devices_choose(&chosen, &error, options, supervisor->pow.algorithm)) {
        log_error("%s", error.text);
        return false;
    }

    supervisor->files_listed = supervisor->is_cpu_alone ? 0 : gpu_count_device_files();
    await_threads(supervisor, HANDOVER_MAX);
    pthread_mutex_lock(&supervisor->lock);
    for (size_t i = 0; i < supervisor->count; i++) {
        struct entry *entry = &supervisor->entries[i];
        device_thread_release(entry->thread);
        entry->thread = NULL;
        entry->is_wanted = false;
        entry->faults = 0;
        entry->state = DEVICE_IDLE;
    }
    for (size_t i = 0; i < chosen.count; i++) {
        struct entry *entry = entry_for(supervisor, &chosen.items[i]);
        entry->is_wanted = true;
        entry->state = DEVICE_STARTING;
    }
    pthread_mutex_unlock(&supervisor->lock);
    return true;
}

static void note_fault(struct entry *entry, const struct error *error)
{
    device_thread_release(entry->thread);
    entry->thread = NULL;
    entry->faults = clock_now() > entry->since + FAULT_RESET ? 1 : entry->faults + 1;
    entry->since = clock_now();
    if (entry->faults > RESTARTS_MAX) {
        entry->state = DEVICE_RETIRED;
        log_error("%s is retired after %d restarts: %s", entry->device.info.id, RESTARTS_MAX,
                  error->text);
    } else {
        entry->state = DEVICE_RESTARTING;
        entry->restarts++;
        log_warn("%s is restarting: %s", entry->device.info.id, error->text);
    }
}

static void supervise(struct supervisor *supervisor, struct entry *entry)
{
    struct error error;
    if (!entry->thread) {
        if (clock_now() < entry->since + RESTART_DELAYS[entry->faults])
            return;
        entry->since = clock_now();
        entry->thread =
            device_thread_start(&error, supervisor->miner, &entry->device, &supervisor->pow);
    }
    switch (entry->thread ? device_thread_check(entry->thread, &error) : DEVICE_THREAD_FAILED) {
    case DEVICE_THREAD_STARTING:
        entry->state = entry->faults ? DEVICE_RESTARTING : DEVICE_STARTING;
        break;
    case DEVICE_THREAD_MINING:
        entry->state = DEVICE_MINING;
        break;
    case DEVICE_THREAD_IDLE:
    case DEVICE_THREAD_ENDED:
        entry->state = entry->device.is_too_hot ? DEVICE_TOO_HOT : DEVICE_IDLE;
        break;
    case DEVICE_THREAD_FAILED:
        note_fault(entry, &error);
        break;
    }
}

/* False if every device that is wanted has retired for good. */
static bool supervise_all(struct supervisor *supervisor)
{
    bool has_any = supervisor->count == 0;
    bool has_lost_cuda = false;
    pthread_mutex_lock(&supervisor->lock);
    for (size_t i = 0; i < supervisor->count; i++) {
        struct entry *entry = &supervisor->entries[i];
        if (entry->state == DEVICE_RETIRED) {
            has_lost_cuda |= entry->device.info.api == GPU_CUDA;
        } else if (entry->is_wanted) {
            supervise(supervisor, entry);
            has_any = true;
        }
    }
    pthread_mutex_unlock(&supervisor->lock);
    if (has_lost_cuda && gpu_has_sticky_fault())
        restart_ask(supervisor->miner->options, "CUDA has a fault that only a new process clears");
    if (has_any || restart_is_asked())
        return true;
    log_error("stopping: no working device is left");
    return false;
}

/* At boot a driver may start after adit, and its libraries list the cards only once in a process.
 * A rig's cards appear one by one, so this waits until their number stands still. */
static void look_for_drivers(struct supervisor *supervisor)
{
    const struct options *options = supervisor->miner->options;
    if (options->devices.count > 0 || supervisor->is_cpu_alone ||
        clock_now() < supervisor->look_due)
        return;
    supervisor->look_due = clock_now() + DRIVERS_INTERVAL;
    size_t files = gpu_count_device_files();
    if (files > supervisor->files_listed && files == supervisor->files_seen)
        restart_ask(options, "a GPU's driver has started");
    supervisor->files_seen = files;
}

static bool suits(const struct supervisor *supervisor, const struct job *job)
{
    return supervisor->count > 0 && block_pow_equal(&job->block->pow, &supervisor->pow) &&
           (!supervisor->is_cpu_alone || devices_is_easy(supervisor->miner->options, job));
}

static void *run_supervisor(void *argument)
{
    struct supervisor *supervisor = argument;
    struct jobs *jobs = supervisor->miner->jobs;
    const struct job *job = NULL;
    bool ok = true;
    while (ok && !jobs_have_ended(jobs)) {
        bool has_job = jobs_take(jobs, &job, supervisor->count ? 0 : TICK);
        if (has_job && suits(supervisor, job))
            look_for_drivers(supervisor);
        else if (has_job)
            ok = start_devices(supervisor, job);
        ok = ok && supervise_all(supervisor);
        clock_sleep(ok && supervisor->count ? TICK : 0);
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
        struct entry *entry = &supervisor->entries[i];
        struct device_status *shown = &devices[i];
        *shown = (struct device_status){.state = entry->state,
                                        .attempts = entry->device.attempts,
                                        .solutions = entry->device.solutions,
                                        .invalid = entry->device.invalid,
                                        .restarts = entry->restarts,
                                        .best_work = entry->device.best_work,
                                        .is_unused = !entry->is_wanted,
                                        .reading = thermal_reading(entry->thermal)};
        log_clean(shown->id, sizeof shown->id, entry->device.info.id);
        log_clean(shown->name, sizeof shown->name, entry->device.info.name);
    }
    pthread_mutex_unlock(&supervisor->lock);
    return count;
}

void supervisor_finish(struct supervisor *supervisor, double seconds)
{
    await_threads(supervisor, seconds);
}
