#include "gpu/gpu.h"

#include "block/bytes.h"
#include "gpu/search_ops.h"

#include <glob.h>
#include <inttypes.h>
#include <stdatomic.h>

enum {
    MIB = 1 << 20
};

static atomic_bool has_sticky_fault;

void gpu_note_sticky_fault(void)
{
    has_sticky_fault = true;
}

bool gpu_has_sticky_fault(void)
{
    return has_sticky_fault;
}

size_t gpu_count_device_files(void)
{
    glob_t files = {0};
    glob("/dev/{nvidia[0-9]*,nvidia-uvm,kfd,dri/renderD*}", GLOB_BRACE, NULL, &files);
    size_t count = files.gl_pathc;
    globfree(&files);
    return count;
}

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

unsigned gpu_in_flight(const struct gpu_search *search)
{
    return (unsigned)(search->submitted - search->collected);
}

bool gpu_has_room(const struct gpu_search *search)
{
    return gpu_in_flight(search) < search->shape.depth;
}

bool gpu_submit(struct gpu_search *search, struct error *error, const struct gpu_batch *batch)
{
    const struct gpu_shape *shape = &search->shape;
    if (!gpu_has_room(search))
        return error_set(error, "%u batches are in flight already", shape->depth);
    if (batch->count == 0 || batch->count > shape->batch)
        return error_set(error, "a batch has 1 to %" PRIu32 " nonces, not %" PRIu32, shape->batch,
                         batch->count);
    if (batch->count - 1 > UINT32_MAX - gpu_first_nonce(batch, search->input_size))
        return error_set(error, "the batch runs past the last nonce");
    unsigned slot = (unsigned)(search->submitted++ % shape->depth);
    search->batches[slot] = *batch;
    return search->ops->submit(search, error, slot, batch);
}

void gpu_withdraw(struct gpu_search *search)
{
    if (search->ops->withdraw)
        search->submitted -= search->ops->withdraw(search);
}

const struct gpu_batch *gpu_collect(struct gpu_search *search, struct gpu_results *results,
                                    struct error *error)
{
    *results = (struct gpu_results){0};
    if (!gpu_in_flight(search)) {
        error_format(error, "no batch is in flight");
        return NULL;
    }
    unsigned slot = (unsigned)(search->collected++ % search->shape.depth);
    return search->ops->collect(search, results, error, slot) ? &search->batches[slot] : NULL;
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
