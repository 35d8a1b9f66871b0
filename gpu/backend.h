/* What a GPU search needs of CUDA or OpenCL, as one table of operations.
 *
 * A context owns its memory, kernels and streams, and closing it frees them all. It shares nothing
 * with any other, so a device that failed can be opened again, except that after a kernel's fault
 * NVIDIA's driver refuses the device until the process ends. One thread uses a context.
 *
 * A context stays failed after its first failure: later operations do nothing and give zeros. So a
 * caller sets everything up and asks gpu_context_ok() once, or queues a batch and tests `mark`. */
#pragma once

#include "gpu/gpu.h"

enum {
    GPU_STREAMS_MAX = GPU_DEPTH_MAX,
    GPU_BUFFERS_MAX = 16 * GPU_DEPTH_MAX, /* of device memory, and again of staging memory */
    GPU_KERNELS_MAX = 32,
    GPU_ARGUMENTS_MAX = 16,
    GPU_VENDOR_NVIDIA = 0x10de,
};

/* Domain, bus, device and function, as in gpu_device. */
#define GPU_PCI_FORMAT "%04x:%02x:%02x.%x"

/* A kernel source built for one geometry by adit_kernel() in cmake/Kernels.cmake. */
struct gpu_image {
    const char *name;
    unsigned shared_kib; /* the source sees it as SHARED_KIB */
    const char *source;  /* for OpenCL, with its includes in place */
    const char *options; /* the -D options that the fatbin was built with */
    const char *fatbin;  /* NULL in a build without CUDA */
};

extern const struct gpu_image gpu_images[];
extern const size_t gpu_image_count;

/* What the fatbins were built with and for. */
extern const int gpu_cuda_version;         /* such as 12090 for 12.9; 0 in a build without CUDA */
extern const int gpu_cuda_architectures[]; /* such as 61, in rising order, and then 0 */

/* The first member of each API's own state. Read-only outside the back end. */
struct gpu_context {
    const struct gpu_backend *backend;
    char identity[256];       /* the API, card and driver, for a cache key */
    const char *cache_folder; /* for gpu/cache.h */
    unsigned units;           /* multiprocessors, compute units or cores */
    unsigned max_threads;     /* in a group */
    size_t shared_bytes;      /* the most shared memory that a group can have */
    uint64_t free_bytes;      /* device memory at opening; all of it, if the driver does not say */
    uint64_t max_allocation;  /* the largest single buffer */
    uint64_t l2_bytes;        /* the cache that all units share; 0 if the driver does not say */
    bool is_gpu;              /* false for PoCL and its like */
    uint64_t allocated_bytes;
    double last_wait_seconds;
    bool failed;
    bool is_out_of_memory; /* the failure was that of `allocate`, for want of room */
    struct error failure;
};

/* Device memory. As a kernel's argument it arrives as a GLOBAL pointer. */
struct gpu_buffer {
    union {
        uint64_t address; /* CUDA */
        void *object;     /* OpenCL */
    };
};

struct gpu_kernel {
    void *handle;
    unsigned threads;    /* in a group */
    size_t shared_bytes; /* for each group */
};

struct gpu_argument {
    const void *value;
    size_t size;
};

/* A kernel's argument, from a variable of the same size: a number, a structure or a gpu_buffer. */
#define GPU_ARGUMENT(variable) ((struct gpu_argument){&(variable), sizeof(variable)})

struct gpu_backend {
    /* Gives each of the API's devices to gpu_inventory_add(). If none is usable, says why. */
    void (*list)(struct gpu_inventory *inventory, struct error *why_none);

    /* Use gpu_context_open() and gpu_context_load() in place of these two. */
    struct gpu_context *(*open)(unsigned index, unsigned streams);
    void (*load)(struct gpu_context *context, const struct gpu_image *image, const char *options);

    /* Waits for what the device has already been given, and frees everything. */
    void (*close)(struct gpu_context *context);

    /* A kernel of the loaded image. `shared_bytes` is not 0 if and only if its last parameter is
     * SHARED_PARAMETER. */
    struct gpu_kernel (*kernel)(struct gpu_context *context, const char *name, unsigned threads,
                                size_t shared_bytes);

    /* Device memory, uninitialised. */
    struct gpu_buffer (*allocate)(struct gpu_context *context, size_t size);

    /* Frees all device memory, even after a failure. No queued work may still need it. */
    void (*free_buffers)(struct gpu_context *context);

    /* Pinned host memory, which `upload` and `download` need in order not to block. */
    void *(*staging)(struct gpu_context *context, size_t size);

    /* These four queue work on a stream and return at once. A stream keeps its order; different
     * streams may overlap. Staging memory is the device's until a later mark has been waited for;
     * arguments are copied. `fill` takes an offset and a size that are multiples of 4. */
    void (*upload)(struct gpu_context *context, unsigned stream, struct gpu_buffer to,
                   size_t offset, const void *staging, size_t size);
    void (*download)(struct gpu_context *context, unsigned stream, void *staging,
                     struct gpu_buffer from, size_t offset, size_t size);
    void (*fill)(struct gpu_context *context, unsigned stream, struct gpu_buffer buffer,
                 size_t offset, size_t size, uint32_t word);
    void (*launch)(struct gpu_context *context, unsigned stream, const struct gpu_kernel *kernel,
                   unsigned groups, const struct gpu_argument *arguments, size_t count);

    /* Sets the slot's mark, one of GPU_DEPTH_MAX, behind the stream's work and starts that work.
     * `wait` sleeps until the device reaches the mark. Both return gpu_context_ok(). */
    bool (*mark)(struct gpu_context *context, struct error *error, unsigned stream, unsigned slot);
    bool (*wait)(struct gpu_context *context, struct error *error, unsigned slot);
};

extern const struct gpu_backend gpu_cuda;
extern const struct gpu_backend gpu_opencl;

/* Appends the device. One that has a note is unusable. */
void gpu_inventory_add(struct gpu_inventory *inventory, const struct gpu_device *device);

/* Opens a CUDA or OpenCL device with streams 0 to `streams` - 1. Returns NULL on failure. */
MUST_USE struct gpu_context *gpu_context_open(struct error *error, const struct gpu_device *device,
                                              unsigned streams, const char *cache_folder);

/* Takes NULL. */
void gpu_context_close(struct gpu_context *context);

/* The named kernel source in the largest geometry that fits the device or, if `shared_kib` is not
 * 0, that fits so much. Returns NULL on failure. */
MUST_USE const struct gpu_image *gpu_context_image(const struct gpu_context *context,
                                                   struct error *error, const char *name,
                                                   unsigned shared_kib);

/* Loads the context's one image. OpenCL compiles it with `options` added; CUDA ignores them. */
void gpu_context_load(struct gpu_context *context, const struct gpu_image *image,
                      const char *options);

/* Other programs take memory too, and OpenCL seldom says how much. If the context failed for want
 * of device memory, this frees all of its buffers, lowers `free_bytes` to less than was asked for,
 * undoes the failure and returns true: the caller then plans again. */
bool gpu_context_reclaim(struct gpu_context *context);

/* Whether everything so far has worked. If not, the error is the first failure. */
MUST_USE bool gpu_context_ok(const struct gpu_context *context, struct error *error);

/* For the back ends' `wait`: sleeps until `is_reached` says yes, unless the context has failed. */
void gpu_context_sleep(struct gpu_context *context, unsigned slot,
                       bool (*is_reached)(struct gpu_context *context, unsigned slot));

/* Fails the context, unless it has failed already. */
#define gpu_context_fail(context, ...)                                                             \
    ((context)->failed                                                                             \
         ? (void)0                                                                                 \
         : ((context)->failed = true, error_format(&(context)->failure, __VA_ARGS__)))
