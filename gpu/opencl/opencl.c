/* The back end on OpenCL 1.2. */
#include "gpu/opencl/opencl.h"

#include <stdlib.h>

struct buffers {
    cl_mem objects[GPU_BUFFERS_MAX];
    cl_uint count;
};

struct opencl {
    struct gpu_context base;
    cl_device_id device;
    cl_context context;
    cl_program program;
    cl_command_queue streams[GPU_STREAMS_MAX];
    cl_event marks[GPU_DEPTH_MAX];
    cl_kernel kernels[GPU_KERNELS_MAX];
    size_t kernel_count;
    struct buffers device_memory, staging;
    void *mapped[GPU_BUFFERS_MAX]; /* each staging buffer's address */
};

/* OpenCL has no call for this. The codes left out mean a fault in adit. */
static const char *error_text(cl_int code)
{
    switch (code) {
    case CL_DEVICE_NOT_AVAILABLE:
        return "the device is not available";
    case CL_COMPILER_NOT_AVAILABLE:
        return "the driver has no compiler";
    case CL_MEM_OBJECT_ALLOCATION_FAILURE:
        return "out of device memory";
    case CL_OUT_OF_RESOURCES:
        return "the device faulted or is out of resources";
    case CL_OUT_OF_HOST_MEMORY:
        return "out of host memory";
    case CL_INVALID_WORK_GROUP_SIZE:
        return "the device cannot run so many threads in a group";
    case CL_INVALID_BUFFER_SIZE:
        return "the device cannot have so large a buffer";
    default:
        return "failed";
    }
}

bool opencl_check(struct gpu_context *context, const char *call, cl_int code)
{
    if (code != CL_SUCCESS)
        gpu_context_fail(context, "%s: %s (error %d)", call, error_text(code), code);
    return !context->failed;
}

static struct gpu_context *opencl_open(unsigned index, unsigned streams)
{
    struct opencl *cl = calloc(1, sizeof *cl);
    if (!cl)
        return NULL;
    struct gpu_context *base = &cl->base;
    base->backend = &gpu_opencl;
    cl->device = opencl_device(base, index);
    if (!cl->device)
        return base;

    cl_int code;
    cl->context = clCreateContext(NULL, 1, &cl->device, NULL, NULL, &code);
    opencl_check(base, "clCreateContext", code);
    for (unsigned i = 0; i < streams && !base->failed; i++) {
        cl->streams[i] = clCreateCommandQueue(cl->context, cl->device, 0, &code);
        opencl_check(base, "clCreateCommandQueue", code);
    }
    return base;
}

static void finish_streams(struct opencl *cl)
{
    for (unsigned i = 0; i < GPU_STREAMS_MAX && cl->streams[i]; i++)
        clFinish(cl->streams[i]);
}

static void release(struct buffers *buffers)
{
    while (buffers->count)
        clReleaseMemObject(buffers->objects[--buffers->count]);
}

static void opencl_free_buffers(struct gpu_context *context)
{
    struct opencl *cl = (struct opencl *)context;
    finish_streams(cl);
    release(&cl->device_memory);
    context->allocated_bytes = 0;
}

static void opencl_close(struct gpu_context *context)
{
    struct opencl *cl = (struct opencl *)context;
    opencl_free_buffers(context);
    for (cl_uint i = 0; i < cl->staging.count; i++)
        if (cl->mapped[i])
            clEnqueueUnmapMemObject(cl->streams[0], cl->staging.objects[i], cl->mapped[i], 0, NULL,
                                    NULL);
    finish_streams(cl);
    release(&cl->staging);

    for (unsigned i = 0; i < GPU_DEPTH_MAX; i++)
        if (cl->marks[i])
            clReleaseEvent(cl->marks[i]);
    for (size_t i = 0; i < cl->kernel_count; i++)
        clReleaseKernel(cl->kernels[i]);
    for (unsigned i = 0; i < GPU_STREAMS_MAX && cl->streams[i]; i++)
        clReleaseCommandQueue(cl->streams[i]);
    if (cl->program)
        clReleaseProgram(cl->program);
    if (cl->context)
        clReleaseContext(cl->context);
    free(cl);
}

static void opencl_load(struct gpu_context *context, const struct gpu_image *image,
                        const char *options)
{
    struct opencl *cl = (struct opencl *)context;
    cl->program = opencl_program(context, cl->context, cl->device, image, options);
}

static struct gpu_kernel opencl_kernel(struct gpu_context *context, const char *name,
                                       unsigned threads, size_t shared_bytes)
{
    struct opencl *cl = (struct opencl *)context;
    if (cl->kernel_count == COUNT_OF(cl->kernels))
        gpu_context_fail(context, "too many kernels");
    if (context->failed)
        return (struct gpu_kernel){0};
    cl_int code;
    cl_kernel kernel = clCreateKernel(cl->program, name, &code);
    if (opencl_check(context, "clCreateKernel", code))
        cl->kernels[cl->kernel_count++] = kernel;
    return (struct gpu_kernel){kernel, threads, shared_bytes};
}

static cl_mem create_buffer(struct opencl *cl, cl_int *code, struct buffers *buffers,
                            cl_mem_flags flags, size_t size)
{
    if (buffers->count == COUNT_OF(buffers->objects))
        gpu_context_fail(&cl->base, "too many buffers");
    if (cl->base.failed)
        return NULL;
    cl_mem object = clCreateBuffer(cl->context, CL_MEM_READ_WRITE | flags, size, NULL, code);
    if (!opencl_check(&cl->base, "clCreateBuffer", *code))
        return NULL;
    return buffers->objects[buffers->count++] = object;
}

/* Drivers take the memory only when a command needs it, so a shortage would show in mid-search.
 * This command needs all of it at once. */
static cl_int make_resident(struct opencl *cl)
{
    cl_int code = clEnqueueMigrateMemObjects(cl->streams[0], cl->device_memory.count,
                                             cl->device_memory.objects, 0, 0, NULL, NULL);
    return code == CL_SUCCESS ? clFinish(cl->streams[0]) : code;
}

static struct gpu_buffer opencl_allocate(struct gpu_context *context, size_t size)
{
    struct opencl *cl = (struct opencl *)context;
    if (context->failed)
        return (struct gpu_buffer){0};
    cl_int code = CL_SUCCESS;
    cl_mem object = create_buffer(cl, &code, &cl->device_memory, 0, size);
    if (object && context->is_gpu) {
        code = make_resident(cl);
        opencl_check(context, "clEnqueueMigrateMemObjects", code);
    }
    context->is_out_of_memory = code == CL_MEM_OBJECT_ALLOCATION_FAILURE ||
                                code == CL_OUT_OF_RESOURCES || code == CL_OUT_OF_HOST_MEMORY;
    context->allocated_bytes += size;
    return (struct gpu_buffer){.object = object};
}

static void *opencl_staging(struct gpu_context *context, size_t size)
{
    struct opencl *cl = (struct opencl *)context;
    cl_int code;
    cl_mem object = create_buffer(cl, &code, &cl->staging, CL_MEM_ALLOC_HOST_PTR, size);
    if (!object)
        return NULL;
    void *mapped = clEnqueueMapBuffer(cl->streams[0], object, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE,
                                      0, size, 0, NULL, NULL, &code);
    opencl_check(context, "clEnqueueMapBuffer", code);
    cl->mapped[cl->staging.count - 1] = mapped;
    return mapped;
}

static cl_command_queue queue(struct gpu_context *context, unsigned stream)
{
    return ((struct opencl *)context)->streams[stream];
}

static void opencl_upload(struct gpu_context *context, unsigned stream, struct gpu_buffer to,
                          size_t offset, const void *staging, size_t size)
{
    OPENCL_CALL(context, clEnqueueWriteBuffer, queue(context, stream), to.object, CL_FALSE, offset,
                size, staging, 0, NULL, NULL);
}

static void opencl_download(struct gpu_context *context, unsigned stream, void *staging,
                            struct gpu_buffer from, size_t offset, size_t size)
{
    OPENCL_CALL(context, clEnqueueReadBuffer, queue(context, stream), from.object, CL_FALSE, offset,
                size, staging, 0, NULL, NULL);
}

static void opencl_fill(struct gpu_context *context, unsigned stream, struct gpu_buffer buffer,
                        size_t offset, size_t size, uint32_t word)
{
    OPENCL_CALL(context, clEnqueueFillBuffer, queue(context, stream), buffer.object, &word,
                sizeof word, offset, size, 0, NULL, NULL);
}

static void opencl_launch(struct gpu_context *context, unsigned stream,
                          const struct gpu_kernel *kernel, unsigned groups,
                          const struct gpu_argument *arguments, size_t count)
{
    for (cl_uint i = 0; i < count; i++)
        OPENCL_CALL(context, clSetKernelArg, kernel->handle, i, arguments[i].size,
                    arguments[i].value);
    if (kernel->shared_bytes)
        OPENCL_CALL(context, clSetKernelArg, kernel->handle, (cl_uint)count, kernel->shared_bytes,
                    NULL);
    size_t group_size = kernel->threads, grid_size = group_size * groups;
    OPENCL_CALL(context, clEnqueueNDRangeKernel, queue(context, stream), kernel->handle, 1, NULL,
                &grid_size, &group_size, 0, NULL, NULL);
}

static bool opencl_mark(struct gpu_context *context, struct error *error, unsigned stream,
                        unsigned slot)
{
    cl_event *mark = &((struct opencl *)context)->marks[slot];
    if (*mark)
        clReleaseEvent(*mark);
    *mark = NULL;
    OPENCL_CALL(context, clEnqueueMarkerWithWaitList, queue(context, stream), 0, NULL, mark);
    OPENCL_CALL(context, clFlush, queue(context, stream));
    return gpu_context_ok(context, error);
}

/* Whether the device has reached the mark, or never will. */
static bool is_reached(struct gpu_context *context, unsigned slot)
{
    cl_int status = CL_COMPLETE;
    OPENCL_CALL(context, clGetEventInfo, ((struct opencl *)context)->marks[slot],
                CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, NULL);
    return status <= CL_COMPLETE;
}

static bool opencl_wait(struct gpu_context *context, struct error *error, unsigned slot)
{
    gpu_context_sleep(context, slot, is_reached);
    /* This returns at once. It makes the downloads visible, and reports a command that failed. */
    OPENCL_CALL(context, clWaitForEvents, 1, &((struct opencl *)context)->marks[slot]);
    return gpu_context_ok(context, error);
}

const struct gpu_backend gpu_opencl = {
    .list = opencl_list,
    .open = opencl_open,
    .load = opencl_load,
    .close = opencl_close,
    .kernel = opencl_kernel,
    .allocate = opencl_allocate,
    .free_buffers = opencl_free_buffers,
    .staging = opencl_staging,
    .upload = opencl_upload,
    .download = opencl_download,
    .fill = opencl_fill,
    .launch = opencl_launch,
    .mark = opencl_mark,
    .wait = opencl_wait,
};
