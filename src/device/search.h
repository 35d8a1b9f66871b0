/* A device's search with its results judged: what mining, `bench`, `solve` and the self-test share.
 */
#pragma once

#include "block/pow.h"
#include "gpu/gpu.h"
#include "src/config/options.h"

/* One thread uses it. The members may be read. */
struct hunt {
    struct gpu_search *search;
    struct block_pow pow;
    struct gpu_batch batches[GPU_DEPTH_MAX]; /* a ring, indexed by the next two */
    uint64_t submitted, collected;
    double due_finds, true_finds; /* for hunt_check_yield */
};

/* A finished batch. It lasts until the next call on the hunt. */
struct haul {
    const struct gpu_batch *batch;
    size_t slot; /* below GPU_DEPTH_MAX; the same as hunt_next_slot gave before it was submitted */
    struct gpu_finds finds;
};

/* One find, as the header that it claims to solve. */
struct candidate {
    uint8_t input[BLOCK_INPUT_MAX];
    uint32_t nonce;
    const uint8_t *solution; /* in the haul; NULL unless Equihash */
};

/* After a failure there is nothing to close. */
MUST_USE bool hunt_open(struct hunt *hunt, struct error *error, const struct gpu_device *device,
                        const struct block_pow *pow, const struct options *options);

void hunt_close(struct hunt *hunt);

size_t hunt_in_flight(const struct hunt *hunt);
bool hunt_has_room(const struct hunt *hunt);
size_t hunt_next_slot(const struct hunt *hunt);

/* Queues as many of `count` nonces from `first` as make a batch, and returns their number, or 0 on
 * failure. The range must end at 2^32 at most. */
MUST_USE uint32_t hunt_submit(struct hunt *hunt, struct error *error, const uint8_t *input,
                              uint32_t first, uint64_t count, const struct block_target *target);

MUST_USE bool hunt_collect(struct hunt *hunt, struct haul *haul, struct error *error);

struct candidate hunt_candidate(const struct hunt *hunt, const struct haul *haul, size_t index);

/* Whether a find is what its batch asked for, by the plain verifiers. */
MUST_USE bool hunt_verify(const struct hunt *hunt, struct error *error, const struct haul *haul,
                          size_t index);

/* Verifies every find of a haul, and returns how many are invalid. If any is, `error` says why. */
size_t hunt_count_invalid(const struct hunt *hunt, struct error *error, const struct haul *haul);

/* A target that is met about once in a few batches. Searching for it when the real one is harder
 * gives results to verify all the time, and not once in months. */
struct block_target hunt_probe_target(const struct hunt *hunt);

/* Nonces to search, on average, for one block at this target. */
double hunt_nonces_per_block(const struct block_algorithm *algorithm,
                             const struct block_target *target);

/* Counts a haul. Fails if the device has lately found so much less than its share that chance
 * cannot explain it. */
MUST_USE bool hunt_check_yield(struct hunt *hunt, struct error *error, const struct haul *haul);
