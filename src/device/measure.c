#include "src/device/measure.h"

#include "gpu/sensors.h"
#include "src/util/clock.h"
#include "src/util/log.h"
#include "src/util/thread.h"

#include <semaphore.h>
#include <sodium.h>
#include <stdatomic.h>

enum {
    HELPERS_MAX = 3,
    COSTLY_K = 9,
};

static const double POWER_INTERVAL = 0.5;

/* A fast card finds 200,9 solutions about as fast as one core can verify them, so a few threads
 * help. They last as long as the process. */
static struct {
    size_t count;
    sem_t wanted, done;
    const struct search *search;
    atomic_size_t next, invalid;
} helpers;

static void verify_rest(void)
{
    struct error error;
    for (size_t i; (i = helpers.next++) < helpers.search->results.count;)
        helpers.invalid += !search_verify(helpers.search, &error, i);
}

static void take(sem_t *semaphore)
{
    while (sem_wait(semaphore) != 0)
        continue;
}

static void *run_helper(void *argument)
{
    for (;;) {
        take(&helpers.wanted);
        verify_rest();
        sem_post(&helpers.done);
    }
    return argument;
}

static void start_helpers(void)
{
    struct error error;
    sem_init(&helpers.wanted, 0, 0);
    sem_init(&helpers.done, 0, 0);
    while (helpers.count < HELPERS_MAX && thread_start(&error, "verifier", run_helper, NULL))
        helpers.count++;
}

size_t measure_invalid(const struct search *search, struct error *error)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    size_t helping = 0;
    if (search->pow.algorithm->k >= COSTLY_K && search->results.count > 1) {
        pthread_once(&once, start_helpers);
        helping = helpers.count;
    }
    helpers.search = search;
    helpers.next = helpers.invalid = 0;
    for (size_t i = 0; i < helping; i++)
        sem_post(&helpers.wanted);
    verify_rest();
    for (size_t i = 0; i < helping; i++)
        take(&helpers.done);
    for (size_t i = 0; helpers.invalid > 0 && search_verify(search, error, i); i++)
        continue;
    return helpers.invalid;
}

/* Submits a batch if there is time and room, and otherwise counts one. */
static bool step(struct search *search, struct measurement *measurement, struct error *error,
                 bool has_time)
{
    if (has_time && gpu_has_room(search->gpu)) {
        struct gpu_batch batch = {.target = search_probe_target(search)};
        randombytes_buf(batch.input, sizeof batch.input);
        return search_submit(search, error, batch, 0, UINT32_MAX);
    }
    if (!search_collect(search, error))
        return false;
    size_t invalid = measure_invalid(search, error);
    if (invalid > 0 && measurement->invalid == 0)
        log_warn("invalid result: %s", error->text);
    measurement->attempts += search->batch->count;
    measurement->invalid += invalid;
    measurement->valid += (double)(search->results.count - invalid);
    return search_check_yield(search, error);
}

bool measure_search(struct search *search, struct measurement *measurement, struct error *error,
                    const char *pci, double seconds)
{
    *measurement = (struct measurement){0};
    struct gpu_sensors *sensors = gpu_sensors_open(GPU_SYSFS_PCI, pci);
    struct gpu_reading before = gpu_sensors_read(sensors, clock_now());
    double start = clock_now();
    double read_at = start;
    bool ok = true;
    for (bool has_time = true; ok && (has_time || gpu_in_flight(search->gpu));) {
        ok = step(search, measurement, error, has_time);
        double now = clock_now();
        has_time = now < start + seconds;
        if (before.is_summed && now > read_at + POWER_INTERVAL)
            gpu_sensors_read(sensors, read_at = now);
    }
    measurement->seconds = clock_now() - start;
    if (before.joules > 0 || before.is_summed)
        measurement->joules =
            fmax(0, gpu_sensors_read(sensors, clock_now()).joules - before.joules);
    gpu_sensors_close(sensors);
    return ok;
}
