/* The host driver of the Equihash kernels, shared by its files: equihash.c opens a search,
 * equihash_memory.c sizes it, equihash_queue.c runs batches and equihash_tuning.c picks a variant.
 */
#pragma once

#include "gpu/backend.h"
#include "gpu/kernels/equihash/abi.h"
#include "gpu/search_ops.h"

enum {
    EQUIHASH_STREAMS_MAX = 2,
    EQUIHASH_DEPTH_MAX = 2 * EQUIHASH_STREAMS_MAX + 1,
};

/* A variant is any set of these ways to run the same kernels. Which ones pay depends on the card.
 */
enum equihash_feature {
    EQUIHASH_OVERLAP = 1, /* a stream's next batch is hashed during the joins of the one before */
    EQUIHASH_READ_AHEAD = 2,  /* joins prefetch buckets into the second-level cache */
    EQUIHASH_TWO_STREAMS = 4, /* one fills the multiprocessors that the other leaves idle */
    EQUIHASH_EVERY_FEATURE = 7,
};

struct equihash_batch {
    struct equihash_job job;
    uint32_t lanes; /* 0 if there is no such batch */
    unsigned slot;
    struct gpu_buffer leaves; /* the `levels` buffer of its level 0 */
    bool is_hashed;           /* during the joins of the batch before */
};

/* A stream's device memory, for all of its lanes. Several levels have the same `items`. */
struct equihash_stream {
    struct gpu_buffer states, results;
    struct gpu_buffer items[EQUIHASH_K_MAX], levels[EQUIHASH_K_MAX];
    struct gpu_buffer spare_leaves; /* takes turns with levels[0] */
    struct equihash_batch waiting;  /* for another batch to overlap with, or to be collected */
};

struct equihash {
    struct gpu_search base;
    struct gpu_context *context;
    const struct gpu_image *image;
    struct block_pow pow;
    struct equihash_layout layout;
    struct gpu_kernel stages[EQUIHASH_K_MAX + 1], sift, trace, report;
    unsigned variant, next_stream;
    struct equihash_stream streams[EQUIHASH_STREAMS_MAX];
    struct equihash_results *results[EQUIHASH_DEPTH_MAX]; /* staging, by slot */
};

/* Uses as many of the `wanted` features as the device has memory and cache for, and sets the
 * shape's batch. If not even one nonce fits, the error gives the size needed. */
MUST_USE bool equihash_choose_shape(struct equihash *search, struct error *error,
                                    const struct gpu_settings *settings, unsigned wanted);

/* The same, and takes that memory in place of any taken before. If it is not to be had after all,
 * this chooses a smaller shape. */
MUST_USE bool equihash_allocate(struct equihash *search, struct error *error,
                                const struct gpu_settings *settings, unsigned wanted);

/* How many solutions a batch's results have room for, and their size in bytes. */
uint32_t equihash_capacity(uint32_t lanes);
size_t equihash_results_size(const struct equihash *search, uint32_t lanes);

/* Uses the variant that has memory, or a part of it. No batch may be in flight. */
void equihash_use_variant(struct equihash *search, unsigned variant);

/* How many buckets ahead the device's cache lets a join read; 0 if it is too small to gain. */
uint32_t equihash_read_ahead(const struct equihash *search);

/* As in gpu_search_ops. */
MUST_USE bool equihash_submit(struct gpu_search *base, struct error *error, unsigned slot,
                              const struct gpu_batch *batch);
unsigned equihash_withdraw(struct gpu_search *base);
MUST_USE bool equihash_collect(struct gpu_search *base, struct gpu_results *results,
                               struct error *error, unsigned slot);

/* Allocates for the variant that ADIT_VARIANT names, or else the one remembered for this card, and
 * names it in the shape. On first use this times the variants, for 20 s at most. */
MUST_USE bool equihash_tune(struct equihash *search, struct error *error,
                            const struct gpu_settings *settings);

static inline unsigned equihash_streams(unsigned variant)
{
    return variant & EQUIHASH_TWO_STREAMS ? 2 : 1;
}
