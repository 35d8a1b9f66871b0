/* The runtime on the CUDA driver API. */
#include "gpu/backend.h"
#include "gpu/cuda/driver.h"

#include <stdio.h>
#include <stdlib.h>

struct cuda {
    struct gpu_context base;
    const struct cuda_driver *driver;
    void *context; /* destroying it frees the module, memory, streams and events */
    void *module;
    void *streams[GPU_STREAMS_MAX];
    void *marks[GPU_DEPTH_MAX];
};

static void check(struct cuda *cuda, const char *call, int code)
{
    bool is_fault = code >= CUDA_FIRST_FAULT && code <= CUDA_LAST_FAULT;
    if (code)
        gpu_context_fail(&cuda->base, "%s: %s%s", call, cuda_driver_text(cuda->driver, code),
                         is_fault ? "; CUDA may need adit to be restarted" : "");
}

#define CALL(cuda, name, ...)                                                                      \
    ((cuda)->base.failed ? (void)0 : check(cuda, #name, (cuda)->driver->name(__VA_ARGS__)))

/* The driver acts on the thread's current context, and one thread may have several. */
static struct cuda *enter(struct gpu_context *context)
{
    struct cuda *cuda = (struct cuda *)context;
    CALL(cuda, cuCtxSetCurrent, cuda->context);
    return cuda;
}

static unsigned attribute(struct cuda *cuda, int device, int which)
{
    int value = 0;
    CALL(cuda, cuDeviceGetAttribute, &value, which, device);
    return (unsigned)value;
}

static bool describe(const struct cuda_driver *driver, struct gpu_device *out, struct error *error,
                     int index)
{
    struct cuda query = {.driver = driver};
    *out = (struct gpu_device){.api = GPU_CUDA, .index = (unsigned)index, .is_default = true};
    int device = 0;
    size_t memory = 0;
    CALL(&query, cuDeviceGet, &device, index);
    CALL(&query, cuDeviceGetName, out->name, sizeof out->name - 1, device);
    CALL(&query, cuDeviceTotalMem, &memory, device);
    out->memory_bytes = memory;
    snprintf(out->id, sizeof out->id, "cuda:%hhu", (unsigned char)index);
    snprintf(out->pci, sizeof out->pci, GPU_PCI_FORMAT,
             attribute(&query, device, CUDA_ATTRIBUTE_PCI_DOMAIN),
             attribute(&query, device, CUDA_ATTRIBUTE_PCI_BUS),
             attribute(&query, device, CUDA_ATTRIBUTE_PCI_DEVICE), 0);

    int architecture = (int)(10 * attribute(&query, device, CUDA_ATTRIBUTE_MAJOR) +
                             attribute(&query, device, CUDA_ATTRIBUTE_MINOR));
    if (architecture < ADIT_CUDA_OLDEST)
        gpu_context_fail(&query.base, "%s is sm_%d, and this build's CUDA kernels start at sm_%d",
                         out->name, architecture, ADIT_CUDA_OLDEST);
    return gpu_context_ok(&query.base, error);
}

static void cuda_list(struct gpu_inventory *inventory, struct error *why_none)
{
    const struct cuda_driver *driver = cuda_driver_get(why_none);
    if (!driver)
        return;
    struct error problem = {"the NVIDIA driver has no device"};
    size_t before = inventory->count;
    int count = 0;
    driver->cuDeviceGetCount(&count);
    for (int i = 0; i < count && inventory->count < GPU_DEVICES_MAX - 1; i++)
        if (describe(driver, &inventory->devices[inventory->count], &problem, i))
            inventory->count++;
    if (inventory->count == before)
        *why_none = problem;
}

static struct gpu_context *cuda_open(unsigned index, unsigned streams)
{
    struct cuda *cuda = calloc(1, sizeof *cuda);
    if (!cuda)
        return NULL;
    struct gpu_context *base = &cuda->base;
    base->runtime = &gpu_cuda;
    cuda->driver = cuda_driver_get(&base->failure);
    if (!cuda->driver) {
        base->failed = true;
        return base;
    }

    int device = 0;
    size_t available = 0, total = 0;
    CALL(cuda, cuDeviceGet, &device, (int)index);
    CALL(cuda, cuCtxCreate, &cuda->context, CUDA_CONTEXT_BLOCKING_SYNC, device);
    for (unsigned i = 0; i < streams; i++)
        CALL(cuda, cuStreamCreate, &cuda->streams[i], CUDA_STREAM_NON_BLOCKING);
    for (unsigned i = 0; i < GPU_DEPTH_MAX; i++)
        CALL(cuda, cuEventCreate, &cuda->marks[i], CUDA_EVENT_DISABLE_TIMING);
    CALL(cuda, cuMemGetInfo, &available, &total);
    base->units = attribute(cuda, device, CUDA_ATTRIBUTE_MULTIPROCESSORS);
    base->max_threads = attribute(cuda, device, CUDA_ATTRIBUTE_MAX_THREADS);
    base->shared_bytes = attribute(cuda, device, CUDA_ATTRIBUTE_MAX_SHARED_OPT_IN);
    base->free_bytes = base->max_allocation = available;
    base->is_gpu = true;
    return base;
}

static void cuda_close(struct gpu_context *context)
{
    struct cuda *cuda = (struct cuda *)context;
    if (cuda->context) {
        cuda->driver->cuCtxSetCurrent(cuda->context);
        cuda->driver->cuCtxSynchronize();
        cuda->driver->cuCtxDestroy(cuda->context);
    }
    free(cuda);
}

static void cuda_load(struct gpu_context *context, const struct gpu_image *image,
                      const char *options)
{
    (void)options;
    struct cuda *cuda = enter(context);
    CALL(cuda, cuModuleLoadData, &cuda->module, image->fatbin);
}

static struct gpu_kernel cuda_kernel(struct gpu_context *context, const char *name,
                                     unsigned threads, size_t shared_bytes)
{
    struct cuda *cuda = enter(context);
    struct gpu_kernel kernel = {.threads = threads, .shared_bytes = shared_bytes};
    CALL(cuda, cuModuleGetFunction, &kernel.handle, cuda->module, name);
    CALL(cuda, cuFuncSetAttribute, kernel.handle, CUDA_FUNCTION_MAX_DYNAMIC_SHARED,
         (int)shared_bytes);
    return kernel;
}

static struct gpu_buffer cuda_allocate(struct gpu_context *context, size_t size)
{
    struct cuda *cuda = enter(context);
    struct gpu_buffer buffer = {0};
    CALL(cuda, cuMemAlloc, &buffer.address, size);
    context->allocated_bytes += size;
    return buffer;
}

static void *cuda_staging(struct gpu_context *context, size_t size)
{
    struct cuda *cuda = enter(context);
    void *memory = NULL;
    CALL(cuda, cuMemAllocHost, &memory, size);
    return memory;
}

static void cuda_upload(struct gpu_context *context, unsigned stream, struct gpu_buffer to,
                        size_t offset, const void *staging, size_t size)
{
    struct cuda *cuda = enter(context);
    CALL(cuda, cuMemcpyHtoDAsync, to.address + offset, staging, size, cuda->streams[stream]);
}

static void cuda_download(struct gpu_context *context, unsigned stream, void *staging,
                          struct gpu_buffer from, size_t offset, size_t size)
{
    struct cuda *cuda = enter(context);
    CALL(cuda, cuMemcpyDtoHAsync, staging, from.address + offset, size, cuda->streams[stream]);
}

static void cuda_fill(struct gpu_context *context, unsigned stream, struct gpu_buffer buffer,
                      size_t offset, size_t size, uint32_t word)
{
    struct cuda *cuda = enter(context);
    CALL(cuda, cuMemsetD32Async, buffer.address + offset, word, size / sizeof word,
         cuda->streams[stream]);
}

static void cuda_launch(struct gpu_context *context, unsigned stream,
                        const struct gpu_kernel *kernel, unsigned groups,
                        const struct gpu_argument *arguments, size_t count)
{
    static const uint32_t shared_parameter = 0;
    struct cuda *cuda = enter(context);
    const void *values[GPU_ARGUMENTS_MAX + 1];
    for (size_t i = 0; i < count; i++)
        values[i] = arguments[i].value;
    values[count] = &shared_parameter;
    CALL(cuda, cuLaunchKernel, kernel->handle, groups, 1, 1, kernel->threads, 1, 1,
         (unsigned)kernel->shared_bytes, cuda->streams[stream], values, NULL);
}

static bool cuda_mark(struct gpu_context *context, struct error *error, unsigned stream,
                      unsigned slot)
{
    struct cuda *cuda = enter(context);
    CALL(cuda, cuEventRecord, cuda->marks[slot], cuda->streams[stream]);
    return gpu_context_ok(context, error);
}

/* Whether the device has reached the mark, or never will. */
static bool is_reached(struct gpu_context *context, unsigned slot)
{
    struct cuda *cuda = (struct cuda *)context;
    int code = cuda->driver->cuEventQuery(cuda->marks[slot]);
    if (code == CUDA_NOT_READY)
        return false;
    check(cuda, "cuEventQuery", code);
    return true;
}

static bool cuda_wait(struct gpu_context *context, struct error *error, unsigned slot)
{
    gpu_context_sleep(&enter(context)->base, slot, is_reached);
    return gpu_context_ok(context, error);
}

const struct gpu_backend gpu_cuda = {
    .list = cuda_list,
    .open = cuda_open,
    .load = cuda_load,
    .close = cuda_close,
    .kernel = cuda_kernel,
    .allocate = cuda_allocate,
    .staging = cuda_staging,
    .upload = cuda_upload,
    .download = cuda_download,
    .fill = cuda_fill,
    .launch = cuda_launch,
    .mark = cuda_mark,
    .wait = cuda_wait,
};
