#include "gpu/gpu.h"

#include "block/bytes.h"
#include "gpu/search_ops.h"

#include <inttypes.h>

enum {
    MIB = 1 << 20
};

static const struct gpu_search_ops *find_ops(const struct gpu_device *device,
                                             const struct block_algorithm *algorithm)
{
    static const struct gpu_search_ops *const gpu_searches[] = {&gpu_groestl_ops,
                                                                &gpu_equihash_ops};
    if (device->api == GPU_CPU)
        return &gpu_cpu_ops;
    for (size_t i = 0; i < COUNT_OF(gpu_searches); i++)
        if (gpu_searches[i]->supports(algorithm))
            return gpu_searches[i];
    return NULL;
}

bool gpu_supports(const struct gpu_device *device, const struct block_algorithm *algorithm)
{
    return find_ops(device, algorithm) != NULL;
}

struct gpu_search *gpu_open(struct error *error, const struct gpu_device *device,
                            const struct gpu_settings *settings)
{
    const struct block_algorithm *algorithm = settings->pow.algorithm;
    const struct gpu_search_ops *ops = find_ops(device, algorithm);
    if (!ops) {
        error_format(error, "%s runs only on the CPU; use --devices cpu", algorithm->name);
        return NULL;
    }
    struct gpu_search *search = ops->open(error, device, settings);
    if (!search)
        return NULL;
    search->ops = ops;
    search->input_size = algorithm->input_size;
    search->submitted = search->collected = 0;
    return search;
}

void gpu_close(struct gpu_search *search)
{
    if (search)
        search->ops->close(search);
}

struct gpu_shape gpu_shape(const struct gpu_search *search)
{
    return search->shape;
}

uint32_t gpu_first_nonce(const struct gpu_batch *batch, size_t input_size)
{
    return block_load32(batch->input + input_size - 4);
}

bool gpu_submit(struct gpu_search *search, struct error *error, const struct gpu_batch *batch)
{
    const struct gpu_shape *shape = &search->shape;
    if (search->submitted - search->collected == shape->depth)
        return error_set(error, "%u batches are in flight already", shape->depth);
    if (batch->count == 0 || batch->count > shape->batch)
        return error_set(error, "a batch has 1 to %" PRIu32 " nonces, not %" PRIu32, shape->batch,
                         batch->count);
    if (batch->count - 1 > UINT32_MAX - gpu_first_nonce(batch, search->input_size))
        return error_set(error, "the batch runs past the last nonce");
    return search->ops->submit(search, error, (unsigned)(search->submitted++ % shape->depth),
                               batch);
}

bool gpu_collect(struct gpu_search *search, struct gpu_finds *finds, struct error *error)
{
    *finds = (struct gpu_finds){0};
    if (search->collected == search->submitted)
        return error_set(error, "no batch is in flight");
    return search->ops->collect(search, finds, error,
                                (unsigned)(search->collected++ % search->shape.depth));
}

bool gpu_memory_fits(struct error *error, const struct gpu_settings *settings, uint64_t needed,
                     uint64_t available)
{
    const char *name = settings->pow.algorithm->name;
    uint64_t needed_mib = (needed + MIB - 1) / MIB;
    if (needed > available)
        return error_set(error,
                         "%s needs %" PRIu64 " MiB of memory, but the device has %" PRIu64 " MiB",
                         name, needed_mib, available / MIB);
    if (settings->max_memory && needed > settings->max_memory)
        return error_set(
            error, "%s needs %" PRIu64 " MiB of memory, but --max-memory allows %" PRIu64 " MiB",
            name, needed_mib, settings->max_memory / MIB);
    return true;
}
