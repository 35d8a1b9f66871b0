/* What the Myriad-Groestl kernels and their driver agree on. docs/myriad-groestl.md explains the
 * design. */
#pragma once

#include "gpu/kernels/platform.h"

/* The geometry for so many KiB of shared memory: the narrow table, and the wide tables that fit.
 * One wide table would fit in 64 KiB, but Turing has too little shared bandwidth to gain by it. */
#define GROESTL_TABLE_BYTES (32 * 1024)
#define GROESTL_WIDE_TABLES(kib) ((kib) >= 160 ? 4 : (kib) >= 96 ? 2 : 0)
#define GROESTL_THREADS 512 /* under OpenCL, fewer if the device says so */

enum {
    GROESTL_BATCH_MAX = 1 << 23,
    GROESTL_LOW_SEEDS = 256,
    GROESTL_SEEDS_MAX = GROESTL_LOW_SEEDS + GROESTL_BATCH_MAX / 256 + 1,
    GROESTL_LISTED_MAX = 255,
};

/* Passed by value. All words are little-endian. */
struct groestl_batch {
    u32 message[32]; /* the padded header */
    u32 target[8];
    u32 first, count;
};

/* The states of P and Q after two rounds are the XOR of two seeds: one for the nonce's low byte,
 * and one for the rest of it, which come after all the low ones. */
struct groestl_seeds {
    u32 quarters[2][8][GROESTL_SEEDS_MAX][4]; /* permutation, four words of the state, seed */
};

/* Results are counted from the batch's first nonce. */
struct groestl_list {
    u32 count; /* of all results */
    u32 offsets[GROESTL_LISTED_MAX];
};

struct groestl_results {
    struct groestl_list list;
    u32 taken;                            /* for next_item() */
    u32 unlisted[GROESTL_BATCH_MAX / 32]; /* a bit for each of the others; the driver clears it */
};

DEVICE u32 groestl_seed_count(u32 first, u32 count)
{
    return GROESTL_LOW_SEEDS + (first % 256 + count + 255) / 256;
}
