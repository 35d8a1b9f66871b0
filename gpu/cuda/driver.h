/* The part of the CUDA driver API that adit uses. libcuda is opened at run time and declared here,
 * so that building needs no toolkit and starting needs no driver. */
#pragma once

#include "block/error.h"

#include <stddef.h>
#include <stdint.h>

enum {
    CUDA_ATTRIBUTE_MAX_THREADS = 1,
    CUDA_ATTRIBUTE_MULTIPROCESSORS = 16,
    CUDA_ATTRIBUTE_INTEGRATED = 18,
    CUDA_ATTRIBUTE_PCI_BUS = 33,
    CUDA_ATTRIBUTE_PCI_DEVICE = 34,
    CUDA_ATTRIBUTE_L2_BYTES = 38,
    CUDA_ATTRIBUTE_PCI_DOMAIN = 50,
    CUDA_ATTRIBUTE_MAJOR = 75,
    CUDA_ATTRIBUTE_MINOR = 76,
    CUDA_ATTRIBUTE_MAX_SHARED_OPT_IN = 97,

    CUDA_CONTEXT_BLOCKING_SYNC = 4,
    CUDA_STREAM_NON_BLOCKING = 1,
    CUDA_EVENT_DISABLE_TIMING = 2,
    CUDA_FUNCTION_MAX_DYNAMIC_SHARED = 8,

    CUDA_OUT_OF_MEMORY = 2,
    CUDA_ECC_UNCORRECTABLE = 214,
    CUDA_CONTAINED = 226,
    CUDA_NOT_READY = 600,
    CUDA_FIRST_FAULT = 700, /* of a kernel */
    CUDA_LAST_FAULT = 719,
    CUDA_UNKNOWN = 999,
};

/* X(name, suffix of the symbol with this signature, parameters). Each returns 0 or an error code.
 * Handles are void pointers, and device addresses are uint64_t. */
#define CUDA_FUNCTIONS(X)                                                                          \
    X(cuInit, "", unsigned flags)                                                                  \
    X(cuDriverGetVersion, "", int *version)                                                        \
    X(cuGetErrorString, "", int code, const char **text)                                           \
    X(cuDeviceGetCount, "", int *count)                                                            \
    X(cuDeviceGet, "", int *device, int index)                                                     \
    X(cuDeviceGetByPCIBusId, "", int *device, const char *pci)                                     \
    X(cuDeviceGetName, "", char *name, int size, int device)                                       \
    X(cuDeviceGetAttribute, "", int *value, int attribute, int device)                             \
    X(cuDeviceTotalMem, "_v2", size_t *bytes, int device)                                          \
    X(cuCtxCreate, "_v2", void **context, unsigned flags, int device)                              \
    X(cuCtxDestroy, "_v2", void *context)                                                          \
    X(cuCtxSetCurrent, "", void *context)                                                          \
    X(cuCtxSynchronize, "", void)                                                                  \
    X(cuModuleLoadData, "", void **module, const void *image)                                      \
    X(cuModuleGetFunction, "", void **function, void *module, const char *name)                    \
    X(cuFuncSetAttribute, "", void *function, int attribute, int value)                            \
    X(cuMemGetInfo, "_v2", size_t *available, size_t *total)                                       \
    X(cuMemAlloc, "_v2", uint64_t *address, size_t size)                                           \
    X(cuMemFree, "_v2", uint64_t address)                                                          \
    X(cuMemAllocHost, "_v2", void **memory, size_t size)                                           \
    X(cuMemcpyHtoDAsync, "_v2", uint64_t to, const void *from, size_t size, void *stream)          \
    X(cuMemcpyDtoHAsync, "_v2", void *to, uint64_t from, size_t size, void *stream)                \
    X(cuMemsetD32Async, "", uint64_t to, unsigned word, size_t count, void *stream)                \
    X(cuLaunchKernel, "", void *function, unsigned groups_x, unsigned groups_y, unsigned groups_z, \
      unsigned threads_x, unsigned threads_y, unsigned threads_z, unsigned shared_bytes,           \
      void *stream, const void **arguments, void **extra)                                          \
    X(cuStreamCreate, "", void **stream, unsigned flags)                                           \
    X(cuEventQuery, "", void *event)                                                               \
    X(cuEventCreate, "", void **event, unsigned flags)                                             \
    X(cuEventRecord, "", void *event, void *stream)

struct cuda_driver {
#define CUDA_MEMBER(name, suffix, ...) int (*(name))(__VA_ARGS__);
    CUDA_FUNCTIONS(CUDA_MEMBER)
#undef CUDA_MEMBER
};

/* The started driver, or NULL. Any thread may ask; the answer never changes. */
MUST_USE const struct cuda_driver *cuda_driver_get(struct error *error);

/* The driver's own text for an error code. */
const char *cuda_driver_text(const struct cuda_driver *driver, int code);
