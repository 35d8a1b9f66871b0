#include "src/device/select.h"

#include "src/util/log.h"

#include <string.h>

static bool take_named(struct devices *chosen, struct error *error,
                       const struct gpu_inventory *inventory, const char *id)
{
    for (size_t i = 0; i < inventory->count; i++)
        if (strcmp(inventory->devices[i].id, id) == 0) {
            chosen->items[chosen->count++] = inventory->devices[i];
            return true;
        }
    const char *why =
        strncmp(id, "cuda", 4) == 0 ? inventory->no_cuda.text : inventory->no_opencl.text;
    return error_set(error, "there is no device %s%s%s; `adit devices` lists them", id,
                     why[0] ? ": " : "", why);
}

static bool take_wanted(struct devices *chosen, struct error *error,
                        const struct options_devices *named)
{
    struct gpu_inventory inventory;
    gpu_list(&inventory);
    for (size_t i = 0; i < named->count; i++)
        if (!take_named(chosen, error, &inventory, named->ids[i]))
            return false;
    if (named->count > 0)
        return true;

    for (size_t i = 0; i < inventory.count; i++)
        if (inventory.devices[i].is_default)
            chosen->items[chosen->count++] = inventory.devices[i];
    if (chosen->items[0].api == GPU_CPU)
        log_info("no GPU found, so using the CPU (CUDA: %s; OpenCL: %s)", inventory.no_cuda.text,
                 inventory.no_opencl.text[0] ? inventory.no_opencl.text : "no device is a GPU");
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
