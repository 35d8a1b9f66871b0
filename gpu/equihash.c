/* Opens the Equihash kernels (gpu/kernels/equihash/equihash.cl) on CUDA and OpenCL. */
#include "gpu/equihash.h"

#include <stdio.h>
#include <stdlib.h>

static bool equihash_supports(const struct block_algorithm *algorithm)
{
    return algorithm->family == BLOCK_EQUIHASH;
}

static bool read_layout(struct equihash *search, struct error *error)
{
    struct gpu_context *context = search->context;
    const struct gpu_backend *backend = context->backend;
    struct gpu_kernel describe = backend->kernel(context, "describe", 1, 0);
    struct gpu_buffer buffer = backend->allocate(context, sizeof search->layout);
    struct equihash_layout *layout = backend->staging(context, sizeof *layout);
    backend->fill(context, 0, buffer, 0, sizeof *layout, 0);
    backend->launch(context, 0, &describe, 1, &GPU_ARGUMENT(buffer), 1);
    backend->download(context, 0, layout, buffer, 0, sizeof *layout);
    if (!backend->mark(context, error, 0, 0) || !backend->wait(context, error, 0))
        return false;
    search->layout = *layout;
    return layout->lanes > 0 || error_set(error, "the device did not run the Equihash kernels");
}

static struct gpu_kernel find_kernel(struct gpu_context *context, const char *name,
                                     const struct equihash_launch *launch)
{
    return context->backend->kernel(context, name, launch->threads, launch->shared_bytes);
}

static bool load_kernels(struct equihash *search, struct error *error, unsigned shared_kib)
{
    struct gpu_context *context = search->context;
    const struct block_algorithm *algorithm = search->pow.algorithm;
    search->image = gpu_context_image(context, error, algorithm->name, shared_kib);
    if (!search->image)
        return false;
    unsigned max_threads = 1;
    while (2 * max_threads <= context->max_threads)
        max_threads *= 2;
    char text[64];
    snprintf(text, sizeof text, "-DMAX_THREADS=%u -DL2_MIB=%u", max_threads,
             (unsigned)(context->l2_bytes >> 20));
    gpu_context_load(context, search->image, text);
    if (!read_layout(search, error))
        return false;

    for (unsigned stage = 0; stage <= algorithm->k; stage++) {
        snprintf(text, sizeof text, "stage_%u", stage);
        search->stages[stage] = find_kernel(context, text, &search->layout.stages[stage]);
    }
    search->sift = find_kernel(context, "sift", &search->layout.sift);
    search->trace = find_kernel(context, "trace", &search->layout.trace);
    search->report = find_kernel(context, "report", &search->layout.report);
    size_t results = equihash_results_size(search, search->layout.lanes);
    for (unsigned slot = 0; slot < EQUIHASH_DEPTH_MAX; slot++)
        search->results[slot] = context->backend->staging(context, results);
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
    search->context = gpu_context_open(error, device, EQUIHASH_STREAMS_MAX, settings->cache_folder);
    if (search->context && load_kernels(search, error, settings->shared_kib) &&
        equihash_tune(search, error, settings))
        return &search->base;
    equihash_close(&search->base);
    return NULL;
}

const struct gpu_search_ops gpu_equihash_ops = {
    .supports = equihash_supports,
    .open = equihash_open,
    .close = equihash_close,
    .submit = equihash_submit,
    .withdraw = equihash_withdraw,
    .collect = equihash_collect,
};
