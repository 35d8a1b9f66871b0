/* What the Equihash kernels and their host driver tell each other. */
#ifndef ADIT_EQUIHASH_ABI_H
#define ADIT_EQUIHASH_ABI_H

#include "gpu/kernels/blake2b.h"

enum {
    EQUIHASH_INPUT_SIZE = 140,
    EQUIHASH_K_MAX = 9,
    EQUIHASH_SHARE_BITS = 12,
    /* Stage 1 is still reading the memory that new leaves go to. */
    EQUIHASH_FIRST_HASHING_STAGE = 2,
};

/* A batch solves consecutive nonces side by side, each in a lane with memory of its own. */
struct equihash_job {
    u64 midstate[BLAKE2B_STATE_WORDS]; /* after the input's first block */
    u64 tail;                          /* the input's next eight bytes */
    u32 first_nonce;                   /* its last four, in lane 0 */
    u32 capacity;                      /* solutions that the results have room for */
};

/* How a stage's launch divides its groups. Most join a bucket. Spread among them, some hash a tile
 * of the next batch. Tiles and buckets are numbered through all lanes. */
struct equihash_plan {
    u32 first_tile, tiles;
    u32 hashing_share; /* of the groups until the tiles run out, in EQUIHASH_SHARE_BITS bits */
    u32 read_ahead;    /* how many buckets ahead a group prefetches, or 0 */
};

/* A batch's results are this, then a u32 nonce for each of `capacity`, then the packed solutions.
 */
struct equihash_results {
    u32 count; /* may exceed the capacity; the excess was dropped */
};

struct equihash_launch {
    u32 groups; /* for each lane */
    u32 threads;
    u32 shared_bytes;
};

/* The geometry is fixed when the kernels are compiled; `describe` reports it in this form. Sizes
 * are for each lane. */
struct equihash_layout {
    u32 lanes; /* the most that help */
    u32 state_bytes;
    u32 item_bytes[EQUIHASH_K_MAX];  /* of a level, until the next stage has read it */
    u32 level_bytes[EQUIHASH_K_MAX]; /* of a level, until the solutions are traced */
    u32 bucket_bytes;                /* the mean of level 0 */
    u32 last_hashing_stage;
    struct equihash_launch stages[EQUIHASH_K_MAX + 1];
    struct equihash_launch sift, trace, report;
};

/* The host's compiler and the device's must agree on these. */
STATIC_ASSERT(sizeof(struct equihash_job) == 80, "a job has no padding");

#endif
