/* Drives the Equihash kernels (gpu/kernels/equihash/equihash.cl) on CUDA and OpenCL. */
#include "block/equihash.h"

#include "block/bytes.h"
#include "gpu/backend.h"
#include "gpu/kernels/equihash/abi.h"
#include "gpu/search_ops.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>

enum {
    MIB = 1 << 20,
    /* A second stream fills the multiprocessors that the end of each kernel leaves idle. */
    STREAMS_MAX = 2,
    /* One batch waits behind those that run, so that the host may be slow to wake. */
    DEPTH_MAX = STREAMS_MAX + 1,
    /* A batch with this many groups for each multiprocessor takes a few milliseconds. */
    GROUPS_PER_UNIT = 64,
    /* A nonce has two solutions on average. */
    SPARE_SOLUTIONS = 32,
    SOLUTIONS_PER_LANE = 4,
};

/* The device memory of one stream, for all of its lanes. */
struct workspace {
    struct gpu_buffer items[2]; /* even levels, odd levels */
    struct gpu_buffer records;
    struct gpu_buffer results;
};

struct equihash {
    struct gpu_search base;
    struct gpu_context *context;
    struct block_pow pow;
    struct equihash_layout layout;
    struct gpu_kernel stages[EQUIHASH_K_MAX + 1], transpose, sift, trace;
    unsigned streams, next_stream;
    struct workspace workspaces[STREAMS_MAX];
    struct equihash_results *results[DEPTH_MAX]; /* staging, by slot */
};

static bool equihash_supports(const struct block_algorithm *algorithm)
{
    return algorithm->family == BLOCK_EQUIHASH;
}

static uint32_t capacity(uint32_t lanes)
{
    return SPARE_SOLUTIONS + SOLUTIONS_PER_LANE * lanes;
}

static size_t results_size(const struct equihash *search, uint32_t lanes)
{
    return sizeof(struct equihash_results) +
           capacity(lanes) * (sizeof(uint32_t) + search->pow.algorithm->solution_size);
}

static uint64_t workspace_size(const struct equihash *search, uint32_t lanes)
{
    const struct equihash_layout *layout = &search->layout;
    uint64_t lane = (uint64_t)layout->item_bytes[0] + layout->item_bytes[1] + layout->record_bytes;
    return lanes * lane + results_size(search, lanes);
}

static bool read_layout(struct equihash *search, struct error *error)
{
    struct gpu_context *context = search->context;
    const struct gpu_backend *runtime = context->runtime;
    struct gpu_kernel describe = runtime->kernel(context, "describe", 1, 0);
    struct gpu_buffer buffer = runtime->allocate(context, sizeof search->layout);
    struct equihash_layout *layout = runtime->staging(context, sizeof *layout);
    runtime->fill(context, 0, buffer, 0, sizeof *layout, 0);
    runtime->launch(context, 0, &describe, 1, &GPU_ARGUMENT(buffer), 1);
    runtime->download(context, 0, layout, buffer, 0, sizeof *layout);
    if (!runtime->mark(context, error, 0, 0) || !runtime->wait(context, error, 0))
        return false;
    search->layout = *layout;
    return layout->lanes > 0 || error_set(error, "the device did not run the Equihash kernels");
}

static struct gpu_kernel find_kernel(struct gpu_context *context, const char *name,
                                     const struct equihash_launch *launch)
{
    return context->runtime->kernel(context, name, launch->threads, launch->shared_bytes);
}

static bool load_kernels(struct equihash *search, struct error *error, unsigned shared_kib)
{
    struct gpu_context *context = search->context;
    const struct block_algorithm *algorithm = search->pow.algorithm;
    const struct gpu_image *image = gpu_context_image(context, error, algorithm->name, shared_kib);
    if (!image)
        return false;
    unsigned max_threads = 1;
    while (2 * max_threads <= context->max_threads)
        max_threads *= 2;
    char text[32];
    snprintf(text, sizeof text, "-DMAX_THREADS=%u", max_threads);
    gpu_context_load(context, image, text);
    if (!read_layout(search, error))
        return false;

    for (unsigned stage = 0; stage <= algorithm->k; stage++) {
        snprintf(text, sizeof text, "stage_%u", stage);
        search->stages[stage] = find_kernel(context, text, &search->layout.stages[stage]);
    }
    search->transpose = find_kernel(context, "transpose", &search->layout.transpose);
    search->sift = find_kernel(context, "sift", &search->layout.sift);
    search->trace = find_kernel(context, "trace", &search->layout.trace);
    return gpu_context_ok(context, error);
}

/* Takes as many streams, and then lanes, as help and fit. More than one nonce in flight is a small
 * gain, so it gets only three quarters of the device's memory; other programs need some too. */
static bool choose_shape(struct equihash *search, struct error *error,
                         const struct gpu_settings *settings)
{
    const struct gpu_context *context = search->context;
    const struct equihash_layout *layout = &search->layout;
    uint64_t taken = context->allocated_bytes;
    if (!gpu_memory_fits(error, settings, taken + workspace_size(search, 1), context->free_bytes))
        return false;
    uint64_t largest = MAX(layout->item_bytes[0], layout->record_bytes);
    if (largest > context->max_allocation)
        return error_set(
            error, "%s needs %" PRIu64 " MiB in one buffer, but the device allows %" PRIu64 " MiB",
            search->pow.algorithm->name, howmany(largest, MIB), context->max_allocation / MIB);
    uint64_t room = context->free_bytes / 4 * 3;
    if (settings->max_memory && settings->max_memory < room)
        room = settings->max_memory;

    unsigned streams = STREAMS_MAX;
    uint32_t lanes = GROUPS_PER_UNIT * context->units / layout->stages[0].groups;
    lanes = MIN(MAX(lanes, 2), layout->lanes);
    while (streams > 1 && taken + streams * workspace_size(search, 1) > room)
        streams--;
    while (lanes > 1 && (taken + streams * workspace_size(search, lanes) > room ||
                         lanes * largest > context->max_allocation))
        lanes--;
    search->streams = streams;
    search->base.shape = (struct gpu_shape){.depth = streams + 1, .batch = lanes};
    return true;
}

static bool allocate(struct equihash *search, struct error *error)
{
    struct gpu_context *context = search->context;
    const struct gpu_backend *runtime = context->runtime;
    const struct equihash_layout *layout = &search->layout;
    struct gpu_shape *shape = &search->base.shape;
    size_t lanes = shape->batch, results = results_size(search, shape->batch);
    for (unsigned stream = 0; stream < search->streams; stream++) {
        struct workspace *space = &search->workspaces[stream];
        for (unsigned parity = 0; parity < 2; parity++)
            space->items[parity] = runtime->allocate(context, lanes * layout->item_bytes[parity]);
        space->records = runtime->allocate(context, lanes * layout->record_bytes);
        space->results = runtime->allocate(context, results);
        runtime->fill(context, stream, space->results, 0, results, 0);
    }
    for (unsigned slot = 0; slot < shape->depth; slot++)
        search->results[slot] = runtime->staging(context, results);
    shape->memory_bytes = context->allocated_bytes;
    return gpu_context_ok(context, error);
}

static void equihash_close(struct gpu_search *base)
{
    struct equihash *search = (struct equihash *)base;
    gpu_context_close(search->context);
    free(search);
}

static struct gpu_search *equihash_open(struct error *error, const struct gpu_device *device,
                                        const struct gpu_settings *settings)
{
    struct equihash *search = calloc(1, sizeof *search);
    if (!search) {
        error_format(error, "out of memory");
        return NULL;
    }
    search->pow = settings->pow;
    search->context = gpu_context_open(error, device, STREAMS_MAX);
    if (search->context && load_kernels(search, error, settings->shared_kib) &&
        choose_shape(search, error, settings) && allocate(search, error))
        return &search->base;
    equihash_close(&search->base);
    return NULL;
}

static void load_words(uint64_t *words, const uint8_t *bytes, size_t count)
{
    for (size_t i = 0; i < count; i++)
        words[i] = block_load64(bytes + i * sizeof *words);
}

/* libsodium keeps its state opaque, so the first block goes through the kernels' own BLAKE2b. */
static struct equihash_job make_job(const struct equihash *search, const struct gpu_batch *batch)
{
    const uint64_t sequential = 0x01010000; /* fanout 1, depth 1 */
    unsigned n = search->pow.algorithm->n;
    struct equihash_job job = {.midstate = {sequential | (512 / n * (n / 8))},
                               .first_nonce = gpu_first_nonce(batch, EQUIHASH_INPUT_SIZE),
                               .capacity = capacity(search->base.shape.batch)};
    uint8_t personal[BLOCK_EQUIHASH_PERSONAL_SIZE];
    block_equihash_personal(&search->pow, personal);
    load_words(job.midstate + BLAKE2B_STATE_WORDS - 2, personal, 2);
    for (uint32_t i = 0; i < BLAKE2B_STATE_WORDS; i++)
        job.midstate[i] ^= blake2b_iv(i);

    uint64_t block[BLAKE2B_BLOCK_WORDS];
    load_words(block, batch->input, BLAKE2B_BLOCK_WORDS);
    blake2b_compress(job.midstate, block, BLAKE2B_BLOCK_SIZE, false);
    load_words(&job.tail, batch->input + BLAKE2B_BLOCK_SIZE, 1);
    return job;
}

static void queue_kernels(const struct equihash *search, unsigned stream,
                          const struct equihash_job *job, uint32_t lanes)
{
    struct gpu_context *context = search->context;
    const struct workspace *space = &search->workspaces[stream];
    const struct equihash_layout *layout = &search->layout;
#define LAUNCH(name, ...)                                                                          \
    context->runtime->launch(context, stream, &search->name, lanes * layout->name.groups,          \
                             (struct gpu_argument[]){__VA_ARGS__},                                 \
                             COUNT_OF(((struct gpu_argument[]){__VA_ARGS__})))

    struct gpu_argument records = GPU_ARGUMENT(space->records);
    struct gpu_argument results = GPU_ARGUMENT(space->results);
    struct gpu_argument items[] = {GPU_ARGUMENT(space->items[0]), GPU_ARGUMENT(space->items[1])};
    LAUNCH(stages[0], records, items[0], results, GPU_ARGUMENT(*job));
    for (uint32_t level = 0; level < search->pow.algorithm->k; level++) {
        LAUNCH(transpose, records, GPU_ARGUMENT(level));
        LAUNCH(stages[level + 1], records, items[(level + 1) % 2], items[level % 2]);
    }
    LAUNCH(sift, records);
    LAUNCH(trace, records, results, GPU_ARGUMENT(*job));
#undef LAUNCH
}

static bool equihash_submit(struct gpu_search *base, struct error *error, unsigned slot,
                            const struct gpu_batch *batch)
{
    struct equihash *search = (struct equihash *)base;
    const struct gpu_backend *runtime = search->context->runtime;
    unsigned stream = search->next_stream;
    search->next_stream = (stream + 1) % search->streams;
    struct equihash_job job = make_job(search, batch);
    queue_kernels(search, stream, &job, batch->count);
    runtime->download(search->context, stream, search->results[slot],
                      search->workspaces[stream].results, 0,
                      results_size(search, base->shape.batch));
    return runtime->mark(search->context, error, stream, slot);
}

static bool equihash_collect(struct gpu_search *base, struct gpu_finds *finds, struct error *error,
                             unsigned slot)
{
    struct equihash *search = (struct equihash *)base;
    if (!search->context->runtime->wait(search->context, error, slot))
        return false;
    const struct equihash_results *results = search->results[slot];
    uint32_t room = capacity(base->shape.batch);
    finds->count = MIN(results->count, room);
    finds->nonces = (const uint32_t *)(results + 1);
    finds->solutions = (const uint8_t *)(finds->nonces + room);
    return true;
}

const struct gpu_search_ops gpu_equihash_ops = {
    .supports = equihash_supports,
    .open = equihash_open,
    .close = equihash_close,
    .submit = equihash_submit,
    .collect = equihash_collect,
};
