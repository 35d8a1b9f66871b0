/* The Myriad-Groestl search on CUDA and OpenCL: the driver of gpu/kernels/groestl/groestl.cl. */
#include "block/groestl.h"

#include "block/bytes.h"
#include "gpu/backend.h"
#include "gpu/kernels/groestl/abi.h"
#include "gpu/search_ops.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <time.h>

enum {
    DEPTH = 3, /* with a third, some seeds are made before their search is due */
    HEADER_SIZE = 80
};

_Static_assert(sizeof(struct groestl_batch) == 168 && sizeof(struct groestl_list) == 1024,
               "the kernels see these without padding");

/* Together the batches in flight are about 20 ms of work. */
static const double batch_seconds = 0.0075;

/* Each slot has the stream of the same number. */
struct slot {
    struct gpu_buffer seeds;   /* struct groestl_seeds */
    struct gpu_buffer results; /* struct groestl_results */
    struct groestl_list *list;
    uint32_t first, count;
};

struct groestl {
    struct gpu_search base;
    struct gpu_context *context;
    struct gpu_kernel seed, search;
    unsigned groups; /* that the device runs at once */
    struct gpu_buffer sbox;
    struct slot slots[DEPTH];
    uint32_t *unlisted;
    uint32_t nonces[GROESTL_BATCH_MAX]; /* hardly touched, unless the target is very easy */
};

static struct groestl_batch kernel_batch(const struct gpu_batch *batch)
{
    struct groestl_batch out = {.first = gpu_first_nonce(batch, HEADER_SIZE),
                                .count = batch->count};
    uint8_t message[BLOCK_GROESTL_STATE_SIZE];
    block_groestl_pad(message, batch->input);
    for (size_t i = 0; i < COUNT_OF(out.message); i++)
        out.message[i] = block_load32(message + 4 * i);
    for (size_t i = 0; i < COUNT_OF(out.target); i++)
        out.target[i] = block_load32(batch->target.bytes + 4 * i);
    return out;
}

/* The threads of either kernel stride over its items. */
static void launch(struct groestl *groestl, unsigned index, const struct gpu_kernel *kernel,
                   unsigned items, const struct groestl_batch *work)
{
    const struct slot *slot = &groestl->slots[index];
    const struct gpu_argument arguments[] = {GPU_ARGUMENT(slot->seeds), GPU_ARGUMENT(slot->results),
                                             GPU_ARGUMENT(groestl->sbox), GPU_ARGUMENT(*work)};
    unsigned groups = MIN(howmany(items, kernel->threads), groestl->groups);
    groestl->context->backend->launch(groestl->context, index, kernel, groups, arguments,
                                      COUNT_OF(arguments));
}

static bool groestl_submit(struct gpu_search *search, struct error *error, unsigned index,
                           const struct gpu_batch *batch)
{
    struct groestl *groestl = (struct groestl *)search;
    struct gpu_context *context = groestl->context;
    const struct gpu_backend *backend = context->backend;
    struct slot *slot = &groestl->slots[index];
    struct groestl_batch work = kernel_batch(batch);
    slot->first = work.first;
    slot->count = work.count;

    launch(groestl, index, &groestl->seed, groestl_seed_count(work.first, work.count), &work);
    launch(groestl, index, &groestl->search, work.count, &work);
    backend->download(context, index, slot->list, slot->results, 0, sizeof *slot->list);
    return backend->mark(context, error, index, index);
}

/* Appends the results that the list had no room for, and clears their bits on the device. */
static bool collect_unlisted(struct groestl *groestl, size_t *count, struct error *error,
                             unsigned index)
{
    struct gpu_context *context = groestl->context;
    const struct gpu_backend *backend = context->backend;
    const struct slot *slot = &groestl->slots[index];
    size_t start = offsetof(struct groestl_results, unlisted);
    size_t size = howmany(slot->count, 32) * sizeof *groestl->unlisted;
    backend->download(context, index, groestl->unlisted, slot->results, start, size);
    backend->fill(context, index, slot->results, start, size, 0);
    if (!backend->mark(context, error, index, index) || !backend->wait(context, error, index))
        return false;
    for (uint32_t offset = 0; offset < slot->count && *count < slot->count; offset++)
        if (groestl->unlisted[offset / 32] >> offset % 32 & 1)
            groestl->nonces[(*count)++] = slot->first + offset;
    return true;
}

static bool groestl_collect(struct gpu_search *search, struct gpu_results *results,
                            struct error *error, unsigned index)
{
    struct groestl *groestl = (struct groestl *)search;
    const struct slot *slot = &groestl->slots[index];
    if (!groestl->context->backend->wait(groestl->context, error, index))
        return false;
    size_t count = 0;
    for (; count < slot->list->count && count < GROESTL_LISTED_MAX; count++)
        groestl->nonces[count] = slot->first + slot->list->offsets[count];
    if (count < slot->list->count && !collect_unlisted(groestl, &count, error, index))
        return false;
    *results = (struct gpu_results){.count = count, .nonces = groestl->nonces};
    return true;
}

static bool load_kernels(struct groestl *groestl, struct error *error, unsigned shared_kib)
{
    struct gpu_context *context = groestl->context;
    const struct gpu_image *image = gpu_context_image(context, error, "groestl", shared_kib);
    if (!image)
        return false;
    unsigned threads = MIN(context->max_threads, GROESTL_THREADS);
    char options[32];
    snprintf(options, sizeof options, "-DTHREADS=%u", threads);
    gpu_context_load(context, image, options);
    snprintf(groestl->base.shape.variant, sizeof groestl->base.shape.variant, "%u KiB, %u threads",
             image->shared_kib, threads);

    size_t shared = (1U + GROESTL_WIDE_TABLES(image->shared_kib)) * (size_t)GROESTL_TABLE_BYTES;
    groestl->seed = context->backend->kernel(context, "groestl_seed", threads, shared);
    groestl->search = context->backend->kernel(context, "groestl_search", threads, shared);
    groestl->groups = context->units * (context->is_gpu ? GROESTL_THREADS / threads : 1);
    return gpu_context_ok(context, error);
}

static bool take_memory(struct groestl *groestl, struct error *error,
                        const struct gpu_settings *settings)
{
    struct gpu_context *context = groestl->context;
    const struct gpu_backend *backend = context->backend;
    const size_t sbox_size = sizeof block_groestl_sbox,
                 results_size = sizeof(struct groestl_results);
    uint64_t needed = sbox_size + DEPTH * (sizeof(struct groestl_seeds) + results_size);
    if (!gpu_memory_fits(error, settings, needed, context->free_bytes))
        return false;

    groestl->unlisted = backend->staging(context, GROESTL_BATCH_MAX / 8);
    groestl->sbox = backend->allocate(context, sbox_size);
    uint8_t *sbox = backend->staging(context, sbox_size);
    if (sbox)
        memcpy(sbox, block_groestl_sbox, sbox_size);
    backend->upload(context, 0, groestl->sbox, 0, sbox, sbox_size);
    for (unsigned i = 0; i < DEPTH; i++) {
        struct slot *slot = &groestl->slots[i];
        slot->seeds = backend->allocate(context, sizeof(struct groestl_seeds));
        slot->results = backend->allocate(context, results_size);
        slot->list = backend->staging(context, sizeof *slot->list);
        backend->fill(context, 0, slot->results, 0, results_size, 0);
    }
    groestl->base.shape.memory_bytes = context->allocated_bytes;
    return backend->mark(context, error, 0, 0) && backend->wait(context, error, 0);
}

static bool time_batch(struct groestl *groestl, double *seconds, struct error *error,
                       uint32_t count)
{
    const struct gpu_batch batch = {.count = count};
    struct gpu_results results;
    struct timespec start, end;
    clock_gettime(CLOCK_MONOTONIC, &start);
    if (!groestl_submit(&groestl->base, error, 0, &batch) ||
        !groestl_collect(&groestl->base, &results, error, 0))
        return false;
    clock_gettime(CLOCK_MONOTONIC, &end);
    *seconds = (double)(end.tv_sec - start.tv_sec) + (double)(end.tv_nsec - start.tv_nsec) / 1e9;
    return true;
}

/* Devices differ in speed by a factor of thousands, so the batch is sized by trial, in whole sweeps
 * that give each thread one nonce. It only ever grows, so that a trial which is slow for another
 * reason, as the first always is, costs nothing but itself. */
static bool size_batch(struct groestl *groestl, struct error *error)
{
    enum {
        TRIALS = 6
    };
    const double hopeless_seconds = 0.25;
    uint32_t sweep = MIN(groestl->groups * groestl->search.threads, GROESTL_BATCH_MAX);
    uint32_t most = GROESTL_BATCH_MAX / sweep, sweeps = 1;
    for (unsigned trial = 0; trial < TRIALS && sweeps < most; trial++) {
        double seconds;
        if (!time_batch(groestl, &seconds, error, sweeps * sweep))
            return false;
        if (trial > 0 && seconds > hopeless_seconds)
            break;
        double fitting = sweeps * batch_seconds / seconds;
        if (fitting > sweeps)
            sweeps = fitting < most ? (uint32_t)fitting : most;
    }
    groestl->base.shape.batch = sweeps * sweep;
    return true;
}

static void groestl_close(struct gpu_search *search)
{
    gpu_context_close(((struct groestl *)search)->context);
    free(search);
}

static struct gpu_search *groestl_open(struct error *error, const struct gpu_device *device,
                                       const struct gpu_settings *settings)
{
    struct groestl *groestl = calloc(1, sizeof *groestl);
    if (!groestl) {
        error_format(error, "out of memory");
        return NULL;
    }
    groestl->base.shape.depth = DEPTH;
    groestl->context = gpu_context_open(error, device, DEPTH, settings->cache_folder);
    if (groestl->context && take_memory(groestl, error, settings) &&
        load_kernels(groestl, error, settings->shared_kib) && size_batch(groestl, error))
        return &groestl->base;
    groestl_close(&groestl->base);
    return NULL;
}

static bool groestl_supports(const struct block_algorithm *algorithm)
{
    return algorithm->family == BLOCK_MYR_GR;
}

const struct gpu_search_ops gpu_groestl_ops = {
    .supports = groestl_supports,
    .open = groestl_open,
    .close = groestl_close,
    .submit = groestl_submit,
    .collect = groestl_collect,
};
