/* Every size in the Equihash kernels, from EQ_N, EQ_K and SHARED_KIB. docs/equihash.md explains the
 * terms. Stage 0 hashes, stage s makes level s from level s - 1, and stage K finds candidates. */
#ifndef ADIT_EQUIHASH_GEOMETRY_H
#define ADIT_EQUIHASH_GEOMETRY_H

#include "gpu/kernels/equihash_abi.h"

#define LESSER(a, b) ((a) < (b) ? (a) : (b))
#define GREATER(a, b) ((a) > (b) ? (a) : (b))
#define DIVIDE_UP(a, b) (((a) + (b)-1) / (b))

#define DIGIT_BITS (EQ_N / (EQ_K + 1))

/* BUCKET_BITS  the part of a digit that is sorted in device memory
 * SLOTS        room for the items of a bucket or a tile
 * LANES        nonces in a batch
 * CANDIDATES   room for the last stage's collisions; SURVIVORS, for those worth tracing */
#if DIGIT_BITS == 24
#define BUCKET_BITS 12
#define SLOTS 8704
#define SLOT_BITS 14
#ifndef BEST_THREADS
#define BEST_THREADS 512
#endif
#define LANES 1
#define CANDIDATES 2048
#define SURVIVORS 256
#elif DIGIT_BITS == 20
#ifndef BUCKET_BITS
#define BUCKET_BITS 9
#define SLOTS 4608
#define SLOT_BITS 13
#endif
#ifndef BEST_THREADS
#define BEST_THREADS 512
#endif
#ifndef LANES
#define LANES 8
#endif
#define CANDIDATES 4096
#define SURVIVORS 64
#elif DIGIT_BITS == 16
#define BUCKET_BITS 7
#define SLOTS 1408
#define SLOT_BITS 11
#define BEST_THREADS 256
#define LANES 32
#define CANDIDATES 256
#define SURVIVORS 32
#elif DIGIT_BITS == 8
#define BUCKET_BITS 2
#define SLOTS 448
#define SLOT_BITS 9
#define BEST_THREADS 64
#define LANES 32
#define CANDIDATES 256
#define SURVIVORS 64
#else
#error "no geometry for this n and k"
#endif

#ifdef MAX_THREADS /* an OpenCL device's own limit */
#define THREADS LESSER(BEST_THREADS, MAX_THREADS)
#else
#define THREADS BEST_THREADS
#endif

#define BUCKETS (1 << BUCKET_BITS) /* and as many tiles */
#define KEY_BITS (DIGIT_BITS - BUCKET_BITS)
#define KEYS (1 << KEY_BITS)
#define SLOT_MASK ((1 << SLOT_BITS) - 1)

/* Items that may share a key. This keeps a bucket's pairs countable in 16 bits. */
#define SAME_KEY_MAX 14

#define LEAVES (2 << DIGIT_BITS)
#define LEAVES_PER_HASH (512 / EQ_N)
#define HASHES DIVIDE_UP(LEAVES, LEAVES_PER_HASH)
#define HASHES_PER_TILE DIVIDE_UP(HASHES, BUCKETS)
#define HASHES_PER_THREAD DIVIDE_UP(HASHES_PER_TILE, THREADS)

/* The last level's items are cut to one word, and every level is the shorter for it. */
#define KEPT_BITS (EQ_N - GREATER(0, DIGIT_BITS + KEY_BITS - 32))
#define ITEM_BITS(level) (KEPT_BITS - BUCKET_BITS - DIGIT_BITS * (level))
#define ITEM_WORDS(level) DIVIDE_UP(ITEM_BITS(level), 32)
#define STORED_WORDS(level) (ITEM_WORDS(level) == 3 ? 4 : ITEM_WORDS(level))
#define WORDS_MAX 6

/* A thread holds one item in each row. */
#define ROWS DIVIDE_UP(SLOTS, THREADS)
#define LEAF_ROWS (HASHES_PER_THREAD * LEAVES_PER_HASH)
#define ROWS_MAX GREATER(ROWS, LEAF_ROWS)

/* The first CELL_OWNERS threads each look after CELLS cells of a tile or of a bucket. */
#define CELLS GREATER(2, BUCKETS / THREADS)
#define CELL_OWNERS (BUCKETS / CELLS)
#define KEYS_PER_THREAD (KEYS / THREADS)

#define TRANSPOSE_SIDE LESSER(64, BUCKETS)
#define TRANSPOSE_THREADS LESSER(256, BUCKETS * BUCKETS / 2)
#define SIFT_THREADS 256
#define SOLUTION_INDICES (1 << EQ_K)
#define SOLUTION_SIZE (SOLUTION_INDICES * (DIGIT_BITS + 1) / 8)
#define TRACE_THREADS LESSER(SOLUTION_INDICES, THREADS)

/* Shared memory is counted in planes, of one word for each slot. Windows are the planes that take
 * one table after another; in the rest, the first words of each item are parked, which frees
 * registers. GROUPS is how many groups should share a multiprocessor. */
#ifndef HASH_PLANES
#define HASH_PLANES (SHARED_KIB < 99 ? 1 : 2)
#endif
#ifndef JOIN_PLANES
#define JOIN_PLANES (SHARED_KIB < 99 ? 1 : 2)
#endif
#ifndef JOIN_WINDOWS
#define JOIN_WINDOWS LESSER(2, JOIN_PLANES)
#endif
#ifndef HASH_GROUPS
#define HASH_GROUPS 1
#endif
#ifndef JOIN_GROUPS
#define JOIN_GROUPS 1
#endif
#ifndef LAST_GROUPS
#define LAST_GROUPS 2
#endif
#define GROUPS(stage) ((stage) == 0 ? HASH_GROUPS : (stage) == EQ_K ? LAST_GROUPS : JOIN_GROUPS)
#define WINDOWS(stage) ((stage) == 0 || (stage) == EQ_K ? 1 : JOIN_WINDOWS)
#define PLANES_MAX(stage) ((stage) == 0 ? HASH_PLANES : (stage) == EQ_K ? 1 : JOIN_PLANES)
#define PARKED(stage) LESSER(ITEM_WORDS(stage), PLANES_MAX(stage) - WINDOWS(stage))
#define PLANES(stage) ((stage) == EQ_K ? 1 : WINDOWS(stage) + PARKED(stage))

#if SLOTS > SLOT_MASK || SLOTS < 2 * KEYS || SLOTS * (SAME_KEY_MAX - 1) / 2 > 0xffff
#error "SLOTS is out of range"
#endif
#if ITEM_WORDS(0) > WORDS_MAX || KEYS % THREADS != 0
#error "the items or the keys do not fit the threads"
#endif

#endif
