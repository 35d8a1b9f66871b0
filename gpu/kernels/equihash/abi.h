/* What the Equihash kernels and their host driver tell each other. */
#ifndef ADIT_EQUIHASH_ABI_H
#define ADIT_EQUIHASH_ABI_H

#include "gpu/kernels/blake2b.h"

enum {
    EQUIHASH_INPUT_SIZE = 140,
    EQUIHASH_K_MAX = 9,
};

/* A batch solves consecutive nonces side by side, each in a lane with memory of its own. */
struct equihash_job {
    u64 midstate[BLAKE2B_STATE_WORDS]; /* after the input's first block */
    u64 tail;                          /* the input's next eight bytes */
    u32 first_nonce;                   /* its last four, in lane 0 */
    u32 capacity;                      /* solutions that the results have room for */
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

/* The geometry is fixed when the kernels are compiled; `describe` reports it in this form. */
struct equihash_layout {
    u32 lanes;         /* the most that help */
    u32 item_bytes[2]; /* for each lane: of even levels, and of odd ones */
    u32 record_bytes;  /* for each lane */
    struct equihash_launch stages[EQUIHASH_K_MAX + 1];
    struct equihash_launch transpose, sift, trace;
};

#endif
