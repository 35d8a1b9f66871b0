/* A device's search with its results checked: what mining, `bench`, `solve` and `check` share. */
#pragma once

#include "block/pow.h"
#include "gpu/gpu.h"
#include "src/config/options.h"

/* One thread uses it. The members may be read. */
struct search {
    struct gpu_search *gpu;
    struct block_pow pow;
    const struct gpu_batch *batch; /* the last collected, until the next submit or collect */
    struct gpu_results results;    /* likewise */
    double due, found;             /* for search_check_yield */
    char cache_folder[PATH_MAX];
};

/* One result of the last batch. */
struct search_result {
    uint32_t nonce;
    const uint8_t *solution; /* NULL unless Equihash */
};

/* Whether the search gives way to other programs, as `mine` does on the CPU. */
bool search_is_low_priority(const struct gpu_device *device, const struct options *options);

/* After a failure there is nothing to close. */
MUST_USE bool search_open(struct search *search, struct error *error,
                          const struct gpu_device *device, const struct block_pow *pow,
                          const struct options *options);

void search_close(struct search *search);

/* Queues `batch` with as many of `count` nonces from `first` as the device takes at once, and
 * returns their number, or 0 on failure. The range must end at 2^32 at most. */
MUST_USE uint32_t search_submit(struct search *search, struct error *error, struct gpu_batch batch,
                                uint32_t first, uint64_t count);

MUST_USE bool search_collect(struct search *search, struct error *error);

/* Fails if the result is a repeat, or is not of its batch. Its work is not checked. */
MUST_USE bool search_result(const struct search *search, struct search_result *result,
                            struct error *error, size_t index);

/* The same, and the plain verifier must find that it is what its batch asked for. */
MUST_USE bool search_verify(const struct search *search, struct error *error, size_t index);

/* A target that is met about once in a few batches. Searching for it when the real one is harder
 * gives results to verify all the time, and not once in months. */
struct block_target search_probe_target(const struct search *search);

/* Nonces to search, on average, for one block at this target. */
double search_nonces_per_block(const struct block_algorithm *algorithm,
                               const struct block_target *target);

/* Counts the last batch. Fails if the device has lately found so much less than was due that chance
 * cannot explain it. */
MUST_USE bool search_check_yield(struct search *search, struct error *error);
