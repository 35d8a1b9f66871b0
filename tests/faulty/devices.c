/* Devices that misbehave, for tests/e2e/test_watchdog.py. The linker wraps these functions round
 * the real ones in build/tests/adit_faulty, so the program itself has no test hooks.
 *
 * ADIT_FAULTS has one word for each of cuda:0, cuda:1 and so on, all really the CPU: see `names`. A
 * word that ends in 1 misbehaves only until the device is opened again, and not after adit has
 * restarted. Every card's temperature is the number in the file ADIT_CELSIUS; with that it draws
 * 200 W. If ADIT_DRIVER is set, there are no cards until that file exists. */
#include "block/pow.h"
#include "gpu/search_ops.h"
#include "src/device/supervisor.h"
#include "src/util/clock.h"

#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum fault {
    SOUND,
    ABSENT, /* it cannot be opened */
    BLIND,  /* it finds nothing, from the start */
    HALF,   /* it loses every second result, from the start */
    LOSSY,  /* it loses the first result, and every hundredth */
    HANGS,  /* this and the rest begin after the known-answer test */
    FAILS,
    LIES,
    MUTE,
    STICKY,   /* it fails, and cannot be opened again in this process */
    SLOW,     /* it stalls until the run ends, once a winning nonce is queued behind another */
    UNUSABLE, /* the driver lists it, with a reason why adit cannot use it */
    SWIFT,    /* it takes huge batches, and prints each instead of searching it */
};

static const char *const names[] = {"sound", "absent",   "blind", "half", "lossy",
                                    "hangs", "fails",    "lies",  "mute", "sticky",
                                    "slow",  "unusable", "swift"};

enum {
    SOUND_BATCHES = 20
};

static atomic_uint openings[GPU_DEVICES_MAX];
static _Thread_local enum fault fault;
static _Thread_local unsigned batches;
static _Thread_local struct block_pow pow_searched;
static _Thread_local bool has_winner_queued;
static atomic_bool is_stuck, is_finishing, is_restarted;

/* The word for a device and all after it, or NULL. */
static const char *word_for(unsigned index)
{
    const char *driver = getenv("ADIT_DRIVER");
    const char *word = !driver || access(driver, F_OK) == 0 ? getenv("ADIT_FAULTS") : NULL;
    for (; word && index > 0; index--)
        word = strchr(word, ',') ? strchr(word, ',') + 1 : NULL;
    return word;
}

static __attribute__((constructor)) void note_restart(void)
{
    is_restarted = getenv("ADIT_RESTARTED");
}

// NOLINTBEGIN(bugprone-reserved-identifier): the linker chooses these names
__typeof__(gpu_open) __real_gpu_open;
__typeof__(gpu_shape) __real_gpu_shape;
__typeof__(gpu_submit) __real_gpu_submit;
__typeof__(gpu_collect) __real_gpu_collect;
__typeof__(supervisor_finish) __real_supervisor_finish;

size_t __wrap_gpu_count_device_files(void)
{
    return word_for(0) != NULL;
}

void __wrap_gpu_list(struct gpu_inventory *inventory)
{
    *inventory = (struct gpu_inventory){0};
    for (unsigned i = 0; word_for(i); i++) {
        bool is_usable = strncmp(word_for(i), names[UNUSABLE], strlen(names[UNUSABLE])) != 0;
        struct gpu_device *device = is_usable ? &inventory->devices[inventory->count++]
                                              : &inventory->unusable[inventory->unusable_count++];
        *device = (struct gpu_device){.api = GPU_CUDA,
                                      .index = i,
                                      .name = "Test card",
                                      .pci = "0000:00:00.0",
                                      .driver = "1.2.3",
                                      .is_gpu = true,
                                      .is_default = is_usable};
        snprintf(device->note, sizeof device->note, "%s", is_usable ? "" : "its driver is too old");
        snprintf(device->id, sizeof device->id, "cuda:%u", i);
    }
    inventory->devices[inventory->count] = gpu_cpu();
    inventory->devices[inventory->count].is_default = inventory->count == 0;
    inventory->count++;
}

bool __wrap_gpu_supports(const struct gpu_device *device, const struct block_algorithm *algorithm)
{
    (void)device;
    (void)algorithm;
    return true;
}

struct gpu_search *__wrap_gpu_open(struct error *error, const struct gpu_device *device,
                                   const struct gpu_settings *settings)
{
    const char *word = device->api == GPU_CUDA ? word_for(device->index) : names[SOUND];
    bool is_first = device->api == GPU_CUDA && openings[device->index]++ == 0 && !is_restarted;
    pow_searched = settings->pow;
    for (enum fault i = 0; i < COUNT_OF(names); i++)
        if (strncmp(word, names[i], strlen(names[i])) == 0)
            fault = is_first || word[strlen(names[i])] != '1' ? i : SOUND;
    if (fault == ABSENT || (is_stuck && strncmp(word, names[STICKY], strlen(names[STICKY])) == 0)) {
        error_format(error, "the test card has fallen off the bus");
        return NULL;
    }
    struct gpu_device cpu = gpu_cpu();
    struct gpu_settings one_thread = *settings;
    one_thread.threads = 1;
    return __real_gpu_open(error, &cpu, &one_thread);
}

struct gpu_shape __wrap_gpu_shape(const struct gpu_search *search)
{
    struct gpu_shape shape = __real_gpu_shape(search);
    if (fault == SWIFT)
        shape.batch = 1000000007;
    if (fault == SLOW)
        shape.batch = 1;
    return shape;
}

bool __wrap_gpu_submit(struct gpu_search *search, struct error *error,
                       const struct gpu_batch *batch)
{
    struct gpu_batch searched = *batch;
    if (fault == SWIFT && batches > 0) {
        char header[2 * 76 + 1];
        block_hex_encode(header, batch->input, 76);
        dprintf(STDOUT_FILENO, "%s %u %u\n", header, block_load32(batch->input + 76), batch->count);
        block_store32(searched.input + 80, batch->count);
        searched.count = 1;
    }
    struct error loser;
    if (fault == SLOW && gpu_in_flight(search) > 0)
        has_winner_queued |=
            block_pow_check(&pow_searched, &loser, batch->input, NULL, &batch->target);
    return __real_gpu_submit(search, error, &searched);
}

/* Many results become as many false ones, so that it is not their number that gives the device
 * away.
 */
static void lie(struct gpu_results *results)
{
    enum {
        FEW = 8,
        MOST = 1024
    };
    static const uint32_t nonces[MOST];
    static uint8_t solutions[MOST * BLOCK_SOLUTION_MAX];
    size_t count = results->count < MOST ? results->count : MOST;
    *results = (struct gpu_results){count > FEW ? count : 1, nonces, solutions};
}

/* Leaves out every `period`th result, counted over all batches. */
static void drop(struct gpu_results *results, unsigned period)
{
    enum {
        MOST = 256
    };
    static _Thread_local uint32_t nonces[MOST];
    static _Thread_local uint8_t solutions[MOST * 100];
    static _Thread_local unsigned seen;
    size_t size = pow_searched.algorithm->solution_size;
    if (results->count > MOST || results->count * size > sizeof solutions)
        abort();
    size_t count = 0;
    for (size_t i = 0; i < results->count; i++) {
        nonces[count] = results->nonces[i];
        if (size)
            memcpy(solutions + count * size, results->solutions + i * size, size);
        count += seen++ % period != 0;
    }
    *results = (struct gpu_results){count, nonces, solutions};
}

static bool misbehave(struct gpu_results *results, struct error *error)
{
    if (fault == HALF || fault == LOSSY)
        drop(results, fault == HALF ? 2 : 100);
    if (fault != BLIND && batches++ < SOUND_BATCHES)
        return true;
    while (fault == HANGS)
        pause();
    if (fault == LIES)
        lie(results);
    if (fault == BLIND || fault == MUTE)
        results->count = 0;
    if (fault == STICKY) {
        is_stuck = true;
        gpu_note_sticky_fault();
    }
    return (fault != FAILS && fault != STICKY) ||
           error_set(error, "the test card reports an error");
}

/* The main thread is in supervisor_finish(). */
static void await_end_of_run(void)
{
    dprintf(STDERR_FILENO, "the test card holds a batch\n");
    while (!is_finishing)
        clock_sleep(0.001);
}

void __wrap_supervisor_finish(struct supervisor *supervisor, double seconds)
{
    is_finishing = true;
    __real_supervisor_finish(supervisor, seconds);
}

const struct gpu_batch *__wrap_gpu_collect(struct gpu_search *search, struct gpu_results *results,
                                           struct error *error)
{
    static _Thread_local struct gpu_batch batch;
    const struct gpu_batch *searched = __real_gpu_collect(search, results, error);
    if (!searched)
        return NULL;
    batch = *searched;
    if (fault == SWIFT && batches > 0)
        batch.count = block_load32(batch.input + 80);
    if (has_winner_queued && !is_finishing)
        await_end_of_run();
    return misbehave(results, error) ? &batch : NULL;
}

struct gpu_sensors *__wrap_gpu_sensors_open(const char *sysfs, const char *pci)
{
    (void)sysfs;
    (void)pci;
    return (struct gpu_sensors *)getenv("ADIT_CELSIUS");
}

struct gpu_reading __wrap_gpu_sensors_read(const struct gpu_sensors *sensors, double now)
{
    char text[16] = "";
    FILE *file = sensors ? fopen((const char *)sensors, "re") : NULL;
    if (file) {
        if (!fgets(text, sizeof text, file))
            text[0] = '\0';
        fclose(file);
    }
    return (struct gpu_reading){.celsius = strtod(text, NULL),
                                .watts = sensors ? 200 : 0,
                                .joules = sensors ? 200 * now : 0};
}

void __wrap_gpu_sensors_close(struct gpu_sensors *sensors)
{
    (void)sensors;
}
// NOLINTEND(bugprone-reserved-identifier)
