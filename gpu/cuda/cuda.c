/* The back end on the CUDA driver API. */
#include "gpu/backend.h"
#include "gpu/cuda/driver.h"
#include "gpu/search_ops.h"

#include <stdio.h>
#include <stdlib.h>

struct cuda {
    struct gpu_context base;
    const struct cuda_driver *driver;
    void *context; /* destroying it frees the module, memory, streams and events */
    void *module;
    void *streams[GPU_STREAMS_MAX];
    void *marks[GPU_DEPTH_MAX];
    uint64_t buffers[GPU_BUFFERS_MAX];
    size_t buffer_count;
};

#define CUDA_VERSION_PARTS(version) (version) / 1000, (version) % 1000 / 10

/* Whether the driver may hold the error against the whole process. */
static bool is_sticky(int code)
{
    return (code >= CUDA_FIRST_FAULT && code <= CUDA_LAST_FAULT) ||
           code == CUDA_ECC_UNCORRECTABLE || code == CUDA_CONTAINED || code == CUDA_UNKNOWN;
}

static void check(struct cuda *cuda, const char *call, int code)
{
    if (is_sticky(code))
        gpu_note_sticky_fault();
    if (code)
        gpu_context_fail(&cuda->base, "%s: %s", call, cuda_driver_text(cuda->driver, code));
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

/* Machine code runs on the later minor versions of its architecture, under any driver of the same
 * major CUDA version. Other cards need a driver that is new enough to compile the build's PTX. */
static void check_kernels(struct gpu_context *query, int architecture, int driver_version)
{
    bool has_machine_code = false;
    for (const int *built = gpu_cuda_architectures; *built; built++)
        has_machine_code |= *built / 10 == architecture / 10 && *built <= architecture;
    int needed = has_machine_code ? gpu_cuda_version / 1000 * 1000 : gpu_cuda_version;

    if (gpu_cuda_version == 0)
        gpu_context_fail(query, "adit was built without CUDA kernels; scripts/demo builds them");
    else if (architecture < gpu_cuda_architectures[0])
        gpu_context_fail(query, "the card is sm_%d, and this build's CUDA kernels start at sm_%d",
                         architecture, gpu_cuda_architectures[0]);
    else if (driver_version < needed)
        gpu_context_fail(query,
                         "the NVIDIA driver runs CUDA %d.%d, and this build needs %d.%d for the "
                         "card; update the driver",
                         CUDA_VERSION_PARTS(driver_version), CUDA_VERSION_PARTS(needed));
}

/* CUDA gives only its own version. The driver's release is the kernel module's, which WSL lacks. */
static void describe_driver(struct gpu_device *out, int version)
{
    char release[32] = "";
    FILE *file = fopen("/sys/module/nvidia/version", "re");
    if (file) {
        if (fscanf(file, "%31s", release) != 1)
            release[0] = '\0';
        fclose(file);
    }
    snprintf(out->driver, sizeof out->driver, "%s%sCUDA %d.%d", release, release[0] ? ", " : "",
             CUDA_VERSION_PARTS(version));
}

static struct gpu_device describe(const struct cuda_driver *driver, int index)
{
    struct cuda query = {.driver = driver};
    struct gpu_device out = {.api = GPU_CUDA,
                             .index = (unsigned)index,
                             .name = "NVIDIA card",
                             .vendor = GPU_VENDOR_NVIDIA,
                             .is_gpu = true};
    int device = 0, version = 0;
    size_t memory = 0;
    CALL(&query, cuDriverGetVersion, &version);
    CALL(&query, cuDeviceGet, &device, index);
    CALL(&query, cuDeviceGetName, out.name, sizeof out.name - 1, device);
    unsigned domain = attribute(&query, device, CUDA_ATTRIBUTE_PCI_DOMAIN);
    unsigned bus = attribute(&query, device, CUDA_ATTRIBUTE_PCI_BUS);
    unsigned slot = attribute(&query, device, CUDA_ATTRIBUTE_PCI_DEVICE);
    if (!query.base.failed)
        snprintf(out.pci, sizeof out.pci, GPU_PCI_FORMAT, domain, bus, slot, 0);
    CALL(&query, cuDeviceTotalMem, &memory, device);
    out.memory_bytes = memory;
    out.is_integrated = attribute(&query, device, CUDA_ATTRIBUTE_INTEGRATED);
    snprintf(out.id, sizeof out.id, "cuda:%hhu", (unsigned char)index);
    describe_driver(&out, version);

    unsigned architecture = 10 * attribute(&query, device, CUDA_ATTRIBUTE_MAJOR) +
                            attribute(&query, device, CUDA_ATTRIBUTE_MINOR);
    check_kernels(&query.base, (int)architecture, version);
    if (query.base.failed)
        snprintf(out.note, sizeof out.note, "%.*s", (int)sizeof out.note - 1,
                 query.base.failure.text);
    return out;
}

static void cuda_list(struct gpu_inventory *inventory, struct error *why_none)
{
    const struct cuda_driver *driver = cuda_driver_get(why_none);
    if (!driver)
        return;
    size_t before = inventory->count;
    int count = 0;
    driver->cuDeviceGetCount(&count);
    struct gpu_device device = {.note = "the NVIDIA driver has no device"};
    for (int i = 0; i < count; i++) {
        device = describe(driver, i);
        gpu_inventory_add(inventory, &device);
    }
    if (inventory->count == before)
        error_format(why_none, "%s", device.note);
}

static struct gpu_context *cuda_open(unsigned index, unsigned streams)
{
    struct cuda *cuda = calloc(1, sizeof *cuda);
    if (!cuda)
        return NULL;
    struct gpu_context *base = &cuda->base;
    base->backend = &gpu_cuda;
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
    base->l2_bytes = attribute(cuda, device, CUDA_ATTRIBUTE_L2_BYTES);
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
    if (cuda->buffer_count == COUNT_OF(cuda->buffers))
        gpu_context_fail(context, "too many buffers");
    if (context->failed)
        return buffer;
    int code = cuda->driver->cuMemAlloc(&buffer.address, size);
    check(cuda, "cuMemAlloc", code);
    context->is_out_of_memory = code == CUDA_OUT_OF_MEMORY;
    context->allocated_bytes += size;
    if (!code)
        cuda->buffers[cuda->buffer_count++] = buffer.address;
    return buffer;
}

static void cuda_free_buffers(struct gpu_context *context)
{
    struct cuda *cuda = (struct cuda *)context;
    cuda->driver->cuCtxSetCurrent(cuda->context);
    cuda->driver->cuCtxSynchronize();
    while (cuda->buffer_count)
        cuda->driver->cuMemFree(cuda->buffers[--cuda->buffer_count]);
    context->allocated_bytes = 0;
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
    .free_buffers = cuda_free_buffers,
    .staging = cuda_staging,
    .upload = cuda_upload,
    .download = cuda_download,
    .fill = cuda_fill,
    .launch = cuda_launch,
    .mark = cuda_mark,
    .wait = cuda_wait,
};
