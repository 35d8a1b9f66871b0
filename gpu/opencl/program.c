/* Compiles kernel source for an OpenCL device, through the cache. */
#include "gpu/cache.h"
#include "gpu/opencl/opencl.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum {
    /* Seconds that a card waits for another to compile, which may have hung. */
    TURN_WAIT = 150
};

struct build {
    cl_context owner;
    cl_device_id device;
    const char *source;
    const char *cache_folder;
    char options[1024];
};

static cl_int build_program(cl_program program, const struct build *build)
{
    return clBuildProgram(program, 1, &build->device, build->options, NULL, NULL);
}

static cl_program from_cache(const struct build *build, const struct gpu_cache_key *key)
{
    size_t size;
    uint8_t *binary = gpu_cache_read(&size, build->cache_folder, key);
    if (!binary)
        return NULL;
    cl_program program = clCreateProgramWithBinary(build->owner, 1, &build->device, &size,
                                                   (const uint8_t **)&binary, NULL, NULL);
    if (program && build_program(program, build) != CL_SUCCESS) {
        clReleaseProgram(program);
        program = NULL;
    }
    free(binary);
    return program;
}

static void to_cache(cl_program program, const char *folder, const struct gpu_cache_key *key)
{
    size_t size = 0;
    clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof size, &size, NULL);
    uint8_t *binary = size ? malloc(size) : NULL;
    if (binary &&
        clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof binary, &binary, NULL) == CL_SUCCESS)
        gpu_cache_write(folder, key, binary, size);
    free(binary);
}

/* Fails the context with the compiler's log, on one line. */
static void fail_with_log(struct gpu_context *context, cl_program program, cl_device_id device,
                          cl_int code)
{
    size_t size = 0;
    clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, 0, NULL, &size);
    char *log = calloc(1, size + 1);
    if (log) {
        clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, size, log, NULL);
        for (char *end = strchr(log, '\n'); end; end = strchr(end, '\n'))
            *end = ' ';
    }
    gpu_context_fail(context, "clBuildProgram: error %d: %s", code, log ? log : "");
    free(log);
}

static cl_program from_source(struct gpu_context *context, struct build *build)
{
    cl_int code;
    cl_program program = clCreateProgramWithSource(build->owner, 1, &build->source, NULL, &code);
    if (!opencl_check(context, "clCreateProgramWithSource", code))
        return NULL;
    code = build_program(program, build);
    if (code == CL_SUCCESS)
        return program;
    fail_with_log(context, program, build->device, code);
    clReleaseProgram(program);
    return NULL;
}

/* A rig starts all its cards at once, on a small processor. So cards that need the same program
 * take turns, and all but the first find it in the cache. */
static cl_program from_cache_or_source(struct gpu_context *context, struct build *build)
{
    static pthread_mutex_t turns[256] = {[0 ... 255] = PTHREAD_MUTEX_INITIALIZER};
    const char *texts[] = {context->identity, build->options, build->source};
    struct gpu_cache_key key = gpu_cache_key(texts, COUNT_OF(texts));
    pthread_mutex_t *turn = &turns[key.digest[0]];
    struct timespec limit = {.tv_sec = time(NULL) + TURN_WAIT};
    bool has_turn = pthread_mutex_timedlock(turn, &limit) == 0;
    cl_program program = from_cache(build, &key);
    if (!program && (program = from_source(context, build)))
        to_cache(program, build->cache_folder, &key);
    if (has_turn)
        pthread_mutex_unlock(turn);
    return program;
}

cl_program opencl_program(struct gpu_context *context, cl_context owner, cl_device_id device,
                          const struct gpu_image *image, const char *options)
{
    struct build build = {.owner = owner,
                          .device = device,
                          .source = image->source,
                          .cache_folder = context->cache_folder};
    snprintf(build.options, sizeof build.options,
             "-cl-std=CL1.2 -w %s %s -DOPENCL_NVIDIA=%u -DOPENCL_INTEL_SUB_GROUPS=%d",
             image->options, options, opencl_nvidia_architecture(device),
             opencl_has_extension(device, "cl_intel_subgroups"));
    /* PoCL has a cache of its own, and compiles everything a second time to give a binary. */
    return context->is_gpu && build.cache_folder ? from_cache_or_source(context, &build)
                                                 : from_source(context, &build);
}
