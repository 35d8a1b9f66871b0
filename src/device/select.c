#include "src/device/select.h"

#include "src/device/search.h"
#include "src/util/log.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

static const struct gpu_device *find_id(const struct gpu_device *devices, size_t count,
                                        const char *id)
{
    for (size_t i = 0; i < count; i++)
        if (strcmp(devices[i].id, id) == 0)
            return &devices[i];
    return NULL;
}

/* A bare number counts the default GPUs from 0. */
static const struct gpu_device *find_number(const struct gpu_inventory *inventory, const char *id)
{
    unsigned long number = strtoul(id, NULL, 10);
    for (size_t i = 0; i < inventory->count; i++) {
        const struct gpu_device *device = &inventory->devices[i];
        if (device->is_default && device->api != GPU_CPU && number-- == 0)
            return device;
    }
    return NULL;
}

static bool take_named(struct devices *chosen, struct error *error,
                       const struct gpu_inventory *inventory, const char *id)
{
    const struct gpu_device *device = isdigit((unsigned char)id[0])
                                          ? find_number(inventory, id)
                                          : find_id(inventory->devices, inventory->count, id);
    if (device) {
        if (!find_id(chosen->items, chosen->count, device->id))
            chosen->items[chosen->count++] = *device;
        return true;
    }
    if ((device = find_id(inventory->unusable, inventory->unusable_count, id)))
        return error_set(error, "%s (%s) cannot be used: %s", id, device->name, device->note);
    const char *why =
        strncmp(id, "opencl", 6) == 0 ? inventory->no_opencl.text : inventory->no_cuda.text;
    return error_set(error, "there is no device %s%s%s; `adit devices` lists them", id,
                     why[0] ? ": " : "", why);
}

static void log_notes(const struct gpu_device *devices, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (devices[i].note[0])
            log_warn("%s (%s): %s", devices[i].id, devices[i].name, devices[i].note);
}

static void take_defaults(struct devices *chosen, const struct gpu_inventory *inventory)
{
    static atomic_bool is_explained;
    for (size_t i = 0; i < inventory->count; i++)
        if (inventory->devices[i].is_default)
            chosen->items[chosen->count++] = inventory->devices[i];
    if (atomic_exchange(&is_explained, true))
        return;
    log_notes(inventory->unusable, inventory->unusable_count);
    log_notes(inventory->devices, inventory->count);
    if (chosen->items[0].api == GPU_CPU)
        log_info("no GPU found, so using the CPU (CUDA: %s; OpenCL: %s)", inventory->no_cuda.text,
                 inventory->no_opencl.text[0] ? inventory->no_opencl.text : "no device is a GPU");
}

static bool take_wanted(struct devices *chosen, struct error *error,
                        const struct options_devices *named)
{
    struct gpu_inventory inventory;
    gpu_list(&inventory);
    for (size_t i = 0; i < named->count; i++)
        if (!take_named(chosen, error, &inventory, named->ids[i]))
            return false;
    if (named->count == 0)
        take_defaults(chosen, &inventory);
    return true;
}

bool devices_choose(struct devices *chosen, struct error *error, const struct options *options,
                    const struct block_algorithm *algorithm)
{
    const struct options_devices *named = &options->devices;
    struct gpu_device cpu = gpu_cpu();
    struct devices wanted = {0};
    if (named->is_none)
        return error_set(error, "--devices none leaves nothing to search with");
    if (named->count == 1 && strcmp(named->ids[0], cpu.id) == 0)
        wanted.items[wanted.count++] = cpu;
    else if (!take_wanted(&wanted, error, named))
        return false;

    chosen->count = 0;
    for (size_t i = 0; i < wanted.count; i++)
        if (gpu_supports(&wanted.items[i], algorithm))
            chosen->items[chosen->count++] = wanted.items[i];
    if (chosen->count < wanted.count)
        log_info("%s runs only on the CPU", algorithm->name);
    if (chosen->count == 0)
        chosen->items[chosen->count++] = cpu;
    return true;
}

bool devices_is_easy(const struct options *options, const struct job *job)
{
    enum {
        EASY_HASHES = 1 << 17,
        EASY_SOLVES = 32,
        SMALL_N = 96
    };
    if (options->devices.count > 0 || !job->is_solo)
        return false;
    const struct block_algorithm *algorithm = job->block->pow.algorithm;
    double nonces = search_nonces_per_block(algorithm, &job->block->target);
    if (algorithm->family == BLOCK_EQUIHASH)
        return algorithm->n <= SMALL_N && nonces <= EASY_SOLVES;
    return nonces <= EASY_HASHES;
}
