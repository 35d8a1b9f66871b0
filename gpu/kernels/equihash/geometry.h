/* Every size in the Equihash kernels, from EQ_N, EQ_K and SHARED_KIB; docs/equihash.md explains the
 * terms. Stage 0 hashes, stage s makes level s from level s - 1, and stage K finds candidates. */
#ifndef ADIT_EQUIHASH_GEOMETRY_H
#define ADIT_EQUIHASH_GEOMETRY_H

#include "gpu/kernels/equihash/abi.h"

#define LESSER(a, b) ((a) < (b) ? (a) : (b))
#define GREATER(a, b) ((a) > (b) ? (a) : (b))
#define DIVIDE_UP(a, b) (((a) + (b)-1) / (b))

#define DIGIT_BITS (EQ_N / (EQ_K + 1))

/* BUCKET_BITS   the part of a digit that is sorted in device memory
 * SLOTS         room for the items of a bucket or a tile; EARLY_SLOTS is explained at CAPACITY
 * BEST_THREADS  in a group
 * JOIN_PLANES   more would shrink the first-level cache, which limits the loads in flight
 * LANES         the most nonces in a batch
 * CANDIDATES    room for the last stage's matches; SURVIVORS, for those worth tracing
 * READ_AHEAD    how many buckets ahead a group prefetches items, or 0 */
#if DIGIT_BITS == 24
#define BUCKET_BITS 12
#define EARLY_SLOTS 9216
#define SLOTS 9216
#define BEST_THREADS 1024
#define JOIN_PLANES 3
#define LANES 1
#define CANDIDATES 2048
#define SURVIVORS 256
#define READ_AHEAD 32
#elif DIGIT_BITS == 20
#define BUCKET_BITS 9
#define EARLY_SLOTS 4608
#define SLOTS 5632
#define BEST_THREADS 512
#define JOIN_PLANES 4
#define LANES 16
#define CANDIDATES 4096
#define SURVIVORS 64
#define READ_AHEAD 0
#elif DIGIT_BITS == 16
#define BUCKET_BITS 7
#define EARLY_SLOTS 1536
#define SLOTS 1792
#define BEST_THREADS 256
#define JOIN_PLANES 3
#define LANES 16
#define CANDIDATES 1024
#define SURVIVORS 128
#define READ_AHEAD 0
#elif DIGIT_BITS == 8
#define BUCKET_BITS 2
#define EARLY_SLOTS 320
#define SLOTS 832
#define BEST_THREADS 64
#define JOIN_PLANES 2
#define LANES 16
#define CANDIDATES 2048
#define SURVIVORS 1024
#define READ_AHEAD 0
#else
#error "no geometry for this n and k"
#endif

#ifdef MAX_THREADS /* an OpenCL device's own limit, a power of two */
#define THREADS LESSER(BEST_THREADS, MAX_THREADS)
#else
#define THREADS BEST_THREADS
#endif

#define BUCKETS (1 << BUCKET_BITS) /* and as many tiles */
#define KEY_BITS (DIGIT_BITS - BUCKET_BITS)
#define KEYS (1 << KEY_BITS)
#define MEAN_BUCKET (2 * KEYS)
#define MEAN_CELL (MEAN_BUCKET / BUCKETS)

/* A level's size strays twice as far as that of the one before, so the last ones need more room. */
#define CAPACITY(stage) ((stage) < EQ_K - 2 ? EARLY_SLOTS : SLOTS)
#define SLOT_MASK (SLOTS <= 2 * MEAN_BUCKET ? 2 * MEAN_BUCKET - 1 : 8 * MEAN_BUCKET - 1)

#define LEAVES (2 << DIGIT_BITS)
#define LEAVES_PER_HASH (512 / EQ_N)
#define HASHES_PER_TILE DIVIDE_UP(DIVIDE_UP(LEAVES, LEAVES_PER_HASH), BUCKETS)
#define HASHES_PER_THREAD DIVIDE_UP(HASHES_PER_TILE, THREADS)

/* The last level's items are cut to one word, and every level is the shorter for it. */
#define KEPT_BITS (EQ_N - GREATER(0, DIGIT_BITS + KEY_BITS - 32))
#define ITEM_BITS(level) (KEPT_BITS - BUCKET_BITS - DIGIT_BITS * (level))
#define ITEM_WORDS(level) DIVIDE_UP(ITEM_BITS(level), 32)
#define STORED_WORDS(level) (ITEM_WORDS(level) == 3 ? 4 : ITEM_WORDS(level))
#define WORDS_MAX 6

/* A thread holds one item in each row. */
#define ROWS(stage) DIVIDE_UP(CAPACITY(stage), THREADS)
#define LEAF_ROWS (HASHES_PER_THREAD * LEAVES_PER_HASH)
#define ROWS_MAX GREATER(ROWS(EQ_K), LEAF_ROWS)

/* The first CELL_OWNERS threads each look after CELLS cells of a tile or of a bucket. */
#define CELLS GREATER(2, BUCKETS / THREADS)
#define CELL_OWNERS (BUCKETS / CELLS)
#define KEYS_PER_THREAD (KEYS / THREADS)

/* Loops are unrolled to these lengths, which few threads exceed. */
#define USUAL_CELL LESSER(16, 3 * MEAN_CELL)
#define USUAL_RANK 5
#define USUAL_CHAIN 4

/* A stage's shared memory is planes, of one word for each slot. The first is the window, which
 * takes one table after another. The others park the items' first words, to free registers. */
#define BOARD_BYTES 5120 /* at most, besides the planes */
#define PLANES_WANTED(stage)                                                                       \
    ((stage) == EQ_K ? 1 : LESSER(1 + ITEM_WORDS(stage), (stage) ? JOIN_PLANES : 1 + WORDS_MAX))
#define PLANES_AMONG(groups, stage)                                                                \
    LESSER(PLANES_WANTED(stage), (SHARED_KIB * 1024 / (groups)-BOARD_BYTES) / 4 / CAPACITY(stage))

/* Two groups share a multiprocessor, so that one sorts while the other waits for memory, if its
 * 65,536 registers can hold the words that they would not park. */
#define FITS_TWICE(stage)                                                                          \
    (THREADS > 512 ? SHARED_KIB >= 227 && ITEM_WORDS(stage) == 1                                   \
                   : PLANES_AMONG(2, stage) + 3 > GREATER(3, ITEM_WORDS(stage)))
#define GROUPS(stage) (FITS_TWICE(stage) ? 2 : 1)
#define PLANES(stage) PLANES_AMONG(GROUPS(stage), stage)
#define PARKED(stage) (PLANES(stage) - 1)

#define SIFT_THREADS LESSER(256, THREADS)
#define TRANSPOSE_SIDE LESSER(LESSER(64, THREADS), BUCKETS)
#define TRANSPOSE_THREADS LESSER(SIFT_THREADS, (BUCKETS / 2) * BUCKETS)
#define SOLUTION_INDICES (1 << EQ_K)
#define SOLUTION_SIZE (SOLUTION_INDICES * (DIGIT_BITS + 1) / 8)
#define TRACE_THREADS LESSER(SOLUTION_INDICES, THREADS)

#if SLOTS > SLOT_MASK + 1 || SLOTS * 4 > 0xffff || EARLY_SLOTS < MEAN_BUCKET + LEAVES_PER_HASH
#error "the slots are out of range"
#endif
#if EARLY_SLOTS % THREADS || SLOTS % THREADS || KEYS % THREADS || ITEM_WORDS(0) > WORDS_MAX
#error "the items or the keys do not fit the threads"
#endif
#if PLANES(EQ_K) < 1
#error "SHARED_KIB is too small"
#endif

#endif
