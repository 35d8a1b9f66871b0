/* What stands behind gpu/gpu.h: one table of operations for each kind of search. gpu/gpu.c picks
 * the table, checks the caller's arguments and keeps the order of batches. */
#pragma once

#include "gpu/gpu.h"

/* The first member of each kind's own state. */
struct gpu_search {
    struct gpu_shape shape; /* set by open; submit and collect may change `batch` */

    /* These belong to gpu/gpu.c. */
    const struct gpu_search_ops *ops;
    size_t input_size;
    uint64_t submitted, collected;
    struct gpu_batch batches[GPU_DEPTH_MAX]; /* by slot */
};

/* Each does what its namesake in gpu/gpu.h promises. A batch in flight has a `slot` to itself:
 * slots are used in turn, from 0 to depth - 1, and collected in the same order. */
struct gpu_search_ops {
    bool (*supports)(const struct block_algorithm *algorithm);
    struct gpu_search *(*open)(struct error *error, const struct gpu_device *device,
                               const struct gpu_settings *settings);
    void (*close)(struct gpu_search *search);
    bool (*submit)(struct gpu_search *search, struct error *error, unsigned slot,
                   const struct gpu_batch *batch);
    unsigned (*withdraw)(struct gpu_search *search); /* how many; NULL if it holds none back */
    bool (*collect)(struct gpu_search *search, struct gpu_results *results, struct error *error,
                    unsigned slot);
};

extern const struct gpu_search_ops gpu_groestl_ops;  /* CUDA and OpenCL */
extern const struct gpu_search_ops gpu_equihash_ops; /* CUDA and OpenCL */
extern const struct gpu_search_ops gpu_cpu_ops;      /* gpu/cpu/, which also defines gpu_cpu() */

/* A back end calls this to make gpu_has_sticky_fault() true. */
void gpu_note_sticky_fault(void);

/* The first nonce of a batch whose input is `input_size` bytes long. */
uint32_t gpu_first_nonce(const struct gpu_batch *batch, size_t input_size);

/* Whether `needed` bytes are within the settings' cap and the `available` bytes of the device. If
 * not, the error gives the size needed. */
MUST_USE bool gpu_memory_fits(struct error *error, const struct gpu_settings *settings,
                              uint64_t needed, uint64_t available);
