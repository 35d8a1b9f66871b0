#include "gpu/backend.h"

#include <math.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>
#include <time.h>

struct gpu_context *gpu_context_open(struct error *error, const struct gpu_device *device,
                                     unsigned streams, const char *cache_folder)
{
    const struct gpu_backend *backend = device->api == GPU_CUDA ? &gpu_cuda : &gpu_opencl;
    struct gpu_context *context = backend->open(device->index, streams);
    if (!context) {
        error_format(error, "out of memory");
        return NULL;
    }
    if (!gpu_context_ok(context, error)) {
        backend->close(context);
        return NULL;
    }
    context->cache_folder = cache_folder;
    snprintf(context->identity, sizeof context->identity, "%s, %s, driver %s",
             device->api == GPU_CUDA ? "CUDA" : "OpenCL", device->name, device->driver);
    return context;
}

void gpu_context_close(struct gpu_context *context)
{
    if (context)
        context->backend->close(context);
}

const struct gpu_image *gpu_context_image(const struct gpu_context *context, struct error *error,
                                          const char *name, unsigned shared_kib)
{
    size_t device_kib = context->shared_bytes / 1024, kib = shared_kib ? shared_kib : device_kib;
    if (kib > device_kib) {
        error_format(error, "the device has %zu KiB of shared memory, not %zu", device_kib, kib);
        return NULL;
    }
    const struct gpu_image *best = NULL;
    for (size_t i = 0; i < gpu_image_count; i++) {
        const struct gpu_image *image = &gpu_images[i];
        if (strcmp(image->name, name) == 0 && image->shared_kib <= kib &&
            (!best || image->shared_kib > best->shared_kib))
            best = image;
    }
    if (!best)
        error_format(error, "the %s kernels need more than %zu KiB of shared memory", name, kib);
    return best;
}

void gpu_context_load(struct gpu_context *context, const struct gpu_image *image,
                      const char *options)
{
    if (!context->failed)
        context->backend->load(context, image, options ? options : "");
}

/* NVIDIA's blocking calls spin under OpenCL, and cost more than this under CUDA. Waking costs too,
 * so the first nap is most of the previous wait, and each later one is a fraction of the time so
 * far. */
void gpu_context_sleep(struct gpu_context *context, unsigned slot,
                       bool (*is_reached)(struct gpu_context *context, unsigned slot))
{
    const double shortest = 0.0002, longest = 0.005;
    double waited = 0;
    while (!context->failed && !is_reached(context, slot)) {
        double nap = waited > 0 ? waited / 4 : context->last_wait_seconds * 7 / 8;
        nap = fmin(fmax(nap, shortest), longest);
        nanosleep(&(struct timespec){.tv_nsec = (long)(nap * 1e9)}, NULL);
        waited += nap;
    }
    if (waited > 0)
        context->last_wait_seconds = waited;
}

bool gpu_context_reclaim(struct gpu_context *context)
{
    if (!context->is_out_of_memory)
        return false;
    context->free_bytes = MIN(context->free_bytes, context->allocated_bytes - 1);
    context->backend->free_buffers(context);
    context->failed = context->is_out_of_memory = false;
    return true;
}

bool gpu_context_ok(const struct gpu_context *context, struct error *error)
{
    if (context->failed)
        *error = context->failure;
    return !context->failed;
}
