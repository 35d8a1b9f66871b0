#include "gpu/runtime.h"

#include <string.h>

struct gpu_context *gpu_context_open(struct error *error, const struct gpu_device *device,
                                     unsigned streams)
{
    const struct gpu_runtime *runtime = device->api == GPU_CUDA ? &gpu_cuda : &gpu_opencl;
    struct gpu_context *context = runtime->open(device->index, streams);
    if (!context) {
        error_format(error, "out of memory");
        return NULL;
    }
    if (!gpu_context_ok(context, error)) {
        runtime->close(context);
        return NULL;
    }
    return context;
}

void gpu_context_close(struct gpu_context *context)
{
    if (context)
        context->runtime->close(context);
}

const struct gpu_image *gpu_context_image(const struct gpu_context *context, struct error *error,
                                          const char *name, unsigned shared_kib)
{
    size_t device_kib = context->shared_bytes / 1024;
    const struct gpu_image *best = NULL;
    for (const struct gpu_image *image = gpu_images; image < gpu_images + gpu_image_count;
         image++) {
        bool is_allowed = strcmp(image->name, name) == 0 && image->shared_kib <= device_kib &&
                          (!shared_kib || image->shared_kib == shared_kib);
        if (is_allowed && (!best || image->shared_kib > best->shared_kib))
            best = image;
    }
    if (!best && shared_kib > device_kib)
        error_format(error, "the device has %zu KiB of shared memory, not %u", device_kib,
                     shared_kib);
    else if (!best)
        error_format(error, "%s has no geometry for %zu KiB of shared memory", name,
                     shared_kib ? shared_kib : device_kib);
    return best;
}

void gpu_context_load(struct gpu_context *context, const struct gpu_image *image,
                      const char *options)
{
    if (!context->failed)
        context->runtime->load(context, image, options ? options : "");
}

bool gpu_context_ok(const struct gpu_context *context, struct error *error)
{
    if (context->failed)
        *error = context->failure;
    return !context->failed;
}
