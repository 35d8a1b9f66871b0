/* Devices that misbehave, for tests/e2e/test_watchdog.py. The linker wraps these functions round
 * the real ones in build/tests/adit_faulty, so the program itself has no test hooks.
 *
 * ADIT_FAULTS has one word for each of cuda:0, cuda:1 and so on, all really the CPU: see `names`. A
 * word that ends in 1 misbehaves only until the device is opened again. Every card's temperature is
 * the number in the file ADIT_CELSIUS. */
#include "gpu/gpu.h"
#include "gpu/sensors.h"

#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum fault {
    SOUND,
    ABSENT, /* it cannot be opened */
    BLIND,  /* it finds nothing, from the start */
    HANGS,  /* this and the rest begin after the known-answer test */
    FAILS,
    LIES,
    MUTE,
    SWIFT, /* it takes huge batches, and prints each instead of searching it */
};

static const char *const names[] = {"sound", "absent", "blind", "hangs",
                                    "fails", "lies",   "mute",  "swift"};

enum {
    SOUND_BATCHES = 20
};

static atomic_uint openings[GPU_DEVICES_MAX];
static _Thread_local enum fault fault;
static _Thread_local unsigned batches;

/* The word for a device and all after it, or NULL. */
static const char *word_for(unsigned index)
{
    const char *word = getenv("ADIT_FAULTS");
    for (; word && index > 0; index--)
        word = strchr(word, ',') ? strchr(word, ',') + 1 : NULL;
    return word;
}

// NOLINTBEGIN(bugprone-reserved-identifier): the linker chooses these names
__typeof__(gpu_open) __real_gpu_open;
__typeof__(gpu_shape) __real_gpu_shape;
__typeof__(gpu_submit) __real_gpu_submit;
__typeof__(gpu_collect) __real_gpu_collect;

void __wrap_gpu_list(struct gpu_inventory *inventory)
{
    *inventory = (struct gpu_inventory){0};
    for (unsigned i = 0; word_for(i); i++) {
        struct gpu_device *device = &inventory->devices[inventory->count++];
        *device = (struct gpu_device){.api = GPU_CUDA,
                                      .index = i,
                                      .name = "Test card",
                                      .pci = "0000:00:00.0",
                                      .is_default = true};
        snprintf(device->id, sizeof device->id, "cuda:%u", i);
    }
    inventory->devices[inventory->count] = gpu_cpu();
    inventory->devices[inventory->count++].is_default = false;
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
    bool is_first = openings[device->index]++ == 0;
    for (enum fault i = 0; i < COUNT_OF(names); i++)
        if (strncmp(word, names[i], strlen(names[i])) == 0)
            fault = is_first || word[strlen(names[i])] != '1' ? i : SOUND;
    if (fault == ABSENT) {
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
        searched.count = 1;
    }
    return __real_gpu_submit(search, error, &searched);
}

/* Many finds become as many false ones, so that it is not their number that gives the device away.
 */
static void lie(struct gpu_finds *finds)
{
    enum {
        FEW = 8,
        MOST = 1024
    };
    static const uint32_t nonces[MOST];
    static uint8_t solutions[MOST * BLOCK_SOLUTION_MAX];
    size_t count = finds->count < MOST ? finds->count : MOST;
    *finds = (struct gpu_finds){count > FEW ? count : 1, nonces, solutions};
}

bool __wrap_gpu_collect(struct gpu_search *search, struct gpu_finds *finds, struct error *error)
{
    if (!__real_gpu_collect(search, finds, error))
        return false;
    if (fault != BLIND && batches++ < SOUND_BATCHES)
        return true;
    while (fault == HANGS)
        pause();
    if (fault == LIES)
        lie(finds);
    if (fault == BLIND || fault == MUTE)
        finds->count = 0;
    return fault != FAILS || error_set(error, "the test card reports an error");
}

struct gpu_sensors *__wrap_gpu_sensors_open(const char *sysfs, const char *pci)
{
    (void)sysfs;
    (void)pci;
    return (struct gpu_sensors *)getenv("ADIT_CELSIUS");
}

struct gpu_reading __wrap_gpu_sensors_read(const struct gpu_sensors *sensors)
{
    char text[16] = "";
    FILE *file = sensors ? fopen((const char *)sensors, "re") : NULL;
    if (file) {
        if (!fgets(text, sizeof text, file))
            text[0] = '\0';
        fclose(file);
    }
    return (struct gpu_reading){.celsius = strtod(text, NULL)};
}
// NOLINTEND(bugprone-reserved-identifier)
