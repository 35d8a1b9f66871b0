/* The search, the same on CUDA, OpenCL and the CPU. Nothing it returns is trusted: the caller
 * judges each result with the verifiers in block/. */
#pragma once

#include "block/algorithm.h"
#include "block/error.h"
#include "block/target.h"

enum {
    GPU_DEVICES_MAX = 64,
    GPU_DEPTH_MAX = 16,
};

enum gpu_api {
    GPU_CUDA,
    GPU_OPENCL,
    GPU_CPU,
};

/* Plain data; may be copied. */
struct gpu_device {
    enum gpu_api api;
    unsigned index;
    char id[16];     /* "cuda:0", "opencl:0", "cpu" */
    char name[128];  /* the driver's own text */
    char pci[16];    /* "0000:01:00.0", or empty; the same for one card under both APIs */
    char driver[96]; /* the driver's version, in its own words; empty for the CPU */
    uint64_t memory_bytes;
    unsigned vendor;   /* the PCI vendor id */
    unsigned platform; /* tells OpenCL's drivers apart */
    bool is_gpu;       /* false for the CPU, and for PoCL and its like */
    bool is_integrated;
    /* Each card once, by its faster API. Integrated GPUs only if there is no card, and the CPU only
     * if there is no GPU. */
    bool is_default;
    char note[256]; /* for the owner: why it is unusable, left out or on the slower API; or empty */
};

struct gpu_inventory {
    struct gpu_device devices[GPU_DEVICES_MAX];
    size_t count;                                /* at least 1: the CPU is always last */
    struct gpu_device unusable[GPU_DEVICES_MAX]; /* listed by a driver; each note says why */
    size_t unusable_count;
    struct error no_cuda; /* why there is no CUDA device; empty if there is one */
    struct error no_opencl;
};

/* Finds the devices. This starts the drivers, which may take seconds. */
void gpu_list(struct gpu_inventory *inventory);

/* How many files the GPUs' drivers have in /dev. It grows when a driver starts late. */
size_t gpu_count_device_files(void);

/* Whether a driver has had a fault that only a new process can clear. Any thread may ask. */
bool gpu_has_sticky_fault(void);

/* The CPU alone, without starting any driver. */
struct gpu_device gpu_cpu(void);

/* Whether the device's API can search for the algorithm. The CPU can for all. */
bool gpu_supports(const struct gpu_device *device, const struct block_algorithm *algorithm);

struct gpu_settings {
    struct block_pow pow;
    unsigned threads;         /* CPU only; 0 for one a core */
    uint64_t max_memory;      /* bytes; 0 for no cap */
    unsigned shared_kib;      /* forces the geometry for this much shared memory; 0 for the best */
    const char *cache_folder; /* an existing one that outlives the search, or NULL for no cache */
    bool is_low_priority;     /* CPU only: its threads give way to other programs */
};

/* A queue of batches on one device. One thread opens, uses and closes it. */
struct gpu_search;

/* Takes all memory and loads the kernels. Returns NULL on failure; if memory is short, the error
 * gives the size needed. */
MUST_USE struct gpu_search *gpu_open(struct error *error, const struct gpu_device *device,
                                     const struct gpu_settings *settings);

/* Abandons the batches in flight, promptly, and frees everything. Takes NULL. */
void gpu_close(struct gpu_search *search);

struct gpu_shape {
    unsigned depth; /* batches that may be in flight, 1 to GPU_DEPTH_MAX; keep them so for speed */
    uint32_t batch; /* most nonces in a batch: a few milliseconds of work, or one nonce */
    uint64_t memory_bytes;
    char variant[64]; /* which of its kernels the device runs, for a report; may be empty */
};

struct gpu_shape gpu_shape(const struct gpu_search *search);

/* `count` nonces, counted up from the little-endian number in the input's last four bytes. The
 * range does not wrap: it ends at 2^32 at most. */
struct gpu_batch {
    uint8_t input[BLOCK_INPUT_MAX];
    uint32_t count;             /* 1 to gpu_shape().batch */
    struct block_target target; /* not used for Equihash, which yields every solution */
    void *tag;                  /* the caller's own */
};

/* Every result of a batch, in no particular order, however easy the target. The arrays belong to
 * the search and last until the next call on it. */
struct gpu_results {
    size_t count;
    const uint32_t *nonces;
    const uint8_t *solutions; /* Equihash only: `count` packed solutions, end to end */
};

/* Batches that have been submitted and not collected. */
unsigned gpu_in_flight(const struct gpu_search *search);

/* Whether those are fewer than `depth`. */
bool gpu_has_room(const struct gpu_search *search);

/* Queues a copy of the batch without waiting for the device. There must be room. Batches are
 * independent, so new work simply follows old. */
MUST_USE bool gpu_submit(struct gpu_search *search, struct error *error,
                         const struct gpu_batch *batch);

/* Takes back the newest batches, as far as the device has yet to be given them. They are no longer
 * in flight, and have no results. */
void gpu_withdraw(struct gpu_search *search);

/* Sleeps until the oldest batch in flight is done, and returns it; that lasts as long as the
 * results. Returns NULL on failure. After one here or in gpu_submit, the search can only be closed.
 */
MUST_USE const struct gpu_batch *gpu_collect(struct gpu_search *search, struct gpu_results *results,
                                             struct error *error);
