/* Every size in the Equihash kernels, from EQ_N, EQ_K and SHARED_KIB; docs/equihash.md explains the
 * terms. Stage 0 hashes, stage s makes level s from level s - 1, and stage K finds candidates. */
#ifndef ADIT_EQUIHASH_GEOMETRY_H
#define ADIT_EQUIHASH_GEOMETRY_H

#include "gpu/kernels/equihash/abi.h"
#include "gpu/kernels/group.h"

#define LESSER(a, b) ((a) < (b) ? (a) : (b))
#define GREATER(a, b) ((a) > (b) ? (a) : (b))
#define DIVIDE_UP(a, b) (((a) + (b)-1) / (b))
#define ROUND_UP(a, b) (DIVIDE_UP(a, b) * (b))

#define DIGIT_BITS (EQ_N / (EQ_K + 1))

/* Only cards for data centres have this geometry. */
#define IS_LARGEST (SHARED_KIB >= 227)

#ifdef L2_MIB /* an OpenCL device's second-level cache */
#define HAS_LARGE_CACHE (L2_MIB >= 48)
#else
#define HAS_LARGE_CACHE IS_LARGEST
#endif

/* BUCKET_BITS    the part of a digit that is sorted in device memory
 * SLOTS          room for the items of a bucket or a tile; EARLY_SLOTS is explained at CAPACITY
 * BUCKET_SLOTS   enough for a bucket, whose size strays half as far as a tile's
 * PAIR_BITS      enough to number the pairs of slots
 * UNCOMPARED     the hash's last bits, left to `report`; each one doubles the false candidates
 * ENTRY_CELLS    cells for each word of a level's index
 * BEST_THREADS   in a group; fewer leave more of the registers to the items, except on Intel's
 *                cards, where each thread has the same number
 * JOIN_PLANES    more would shrink the first-level cache, which limits the loads in flight
 * LANES          the most nonces in a batch
 * CANDIDATES     room for the last stage's matches; SURVIVORS, for those worth tracing */
#if DIGIT_BITS == 24
#define BUCKET_BITS 12
#define EARLY_SLOTS 9216
#define SLOTS 9216
#define BUCKET_SLOTS 8704
#define PAIR_BITS 26
#define UNCOMPARED 6
#define ENTRY_CELLS 4
#define BEST_THREADS (IS_LARGEST || PLATFORM_INTEL ? 1024 : 512)
#define JOIN_PLANES 3
#define LANES 1
#define CANDIDATES 2048
#define SURVIVORS 256
#elif DIGIT_BITS == 20
#define BUCKET_BITS 9
#define EARLY_SLOTS 4608
#define SLOTS 5632
#define BUCKET_SLOTS 5632
#define PAIR_BITS 24
#define UNCOMPARED 3
#define ENTRY_CELLS 4
#define BEST_THREADS 512
#define JOIN_PLANES 4
#define LANES 16
#define CANDIDATES 4096
#define SURVIVORS 64
#elif DIGIT_BITS == 16
#define BUCKET_BITS 7
#define EARLY_SLOTS 1536
#define SLOTS 1792
#define BUCKET_SLOTS 1792
#define PAIR_BITS 21
#define UNCOMPARED 0
#define ENTRY_CELLS 2
#define BEST_THREADS 256
#define JOIN_PLANES 3
#define LANES 16
#define CANDIDATES 1024
#define SURVIVORS 128
#elif DIGIT_BITS == 8
#define BUCKET_BITS 2
#define EARLY_SLOTS 320
#define SLOTS 832
#define BUCKET_SLOTS 832
#define PAIR_BITS 19
#define UNCOMPARED 0
#define ENTRY_CELLS 2
#define BEST_THREADS 64
#define JOIN_PLANES 2
#define LANES 16
#define CANDIDATES 2048
#define SURVIVORS 1024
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

#define LEAVES (2 << DIGIT_BITS)
#define LEAVES_PER_HASH (512 / EQ_N)
#define HASHES_PER_TILE DIVIDE_UP(DIVIDE_UP(LEAVES, LEAVES_PER_HASH), BUCKETS)
#define HASHES_PER_THREAD DIVIDE_UP(HASHES_PER_TILE, THREADS)
#define LEAVES_PER_TILE (HASHES_PER_TILE * LEAVES_PER_HASH)
#define LEAF_BITS (KEY_BITS + 1 + (LEAVES_PER_TILE > MEAN_BUCKET)) /* to number those of a tile */

/* Device memory is written in whole sectors of 32 bytes, so tiles grow by this many items. */
#define SECTOR_ITEMS 32

/* A level's size strays twice as far as that of the one before, so the last ones need more room. */
#define LEAF_SLOTS ROUND_UP(LEAVES_PER_TILE, SECTOR_ITEMS)
#define CAPACITY(stage) ((stage) == 0 ? LEAF_SLOTS : (stage) < EQ_K - 2 ? EARLY_SLOTS : SLOTS)
#define SLOT_MASK (SLOTS <= 2 * MEAN_BUCKET ? 2 * MEAN_BUCKET - 1 : 8 * MEAN_BUCKET - 1)

#define ITEM_BITS(level) (EQ_N - UNCOMPARED - BUCKET_BITS - DIGIT_BITS * (level))
#define ITEM_WORDS(level) DIVIDE_UP(ITEM_BITS(level), 32)
#define WORDS_MAX 6

/* The widest part of an item that may outlive its level. 192,7 would not fit 4 GB with more. */
#define KEPT_WORDS_MAX (EQ_N == 192 ? 2 : 4)

/* A thread holds one item in each row: an old one of the bucket, or a new one of the tile. */
#define LEAF_ROWS (HASHES_PER_THREAD * LEAVES_PER_HASH)
#define NEW_ROWS(stage) DIVIDE_UP(CAPACITY(stage), THREADS)
#define OLD_ROWS(stage)                                                                            \
    ((stage) ? LESSER(NEW_ROWS(stage), DIVIDE_UP(BUCKET_SLOTS, THREADS)) : LEAF_ROWS)
#define ROWS_MAX GREATER(NEW_ROWS(EQ_K), LEAF_ROWS)

/* What each thread looks after: the cells of a tile that it lays out, those of a bucket that it
 * lists, and the keys that it counts. The last threads may have no cells. */
#define WRITTEN_CELLS GREATER(ENTRY_CELLS, BUCKETS / THREADS)
#define LISTED_CELLS DIVIDE_UP(BUCKETS, THREADS)
#define KEYS_PER_THREAD (KEYS / THREADS)

/* A bucket's first slot is noted for every run of this many tiles. */
#define RUN_TILES LESSER(BUCKETS, 16)
#define RUNS (BUCKETS / RUN_TILES)

/* Loops are unrolled to these lengths, which few threads exceed. */
#define USUAL_CELL LESSER(16, 3 * MEAN_CELL)
#define USUAL_RANK 5
#define USUAL_CHAIN 4

/* A stage's shared memory is planes, of one word for each slot. The first is the scratch, which
 * takes one table after another. The others stash the items' first words, to free registers. */
#define PREFIX_WORDS (ROUND_UP(GROUP_PREFIX_WORDS(THREADS), 4) + 4)
#define DRIVER_WORDS 256 /* CUDA keeps this much of a multiprocessor's for each group */
#define PLANE_WORDS_AMONG(groups) (SHARED_KIB * 256 / (groups)-PREFIX_WORDS - DRIVER_WORDS)
#define PLANES_WANTED(stage)                                                                       \
    ((stage) == EQ_K ? 1 : LESSER(1 + ITEM_WORDS(stage), (stage) ? JOIN_PLANES : 1 + WORDS_MAX))
#define PLANES_AMONG(groups, stage)                                                                \
    LESSER(PLANES_WANTED(stage), PLANE_WORDS_AMONG(groups) / CAPACITY(stage))

/* The stages that hash the next batch too. Each has a copy of the hash's code, which is slow to
 * compile, and the first three move bytes enough to keep DRAM busy meanwhile. */
#define MAY_HASH(stage)                                                                            \
    ((stage) >= EQUIHASH_FIRST_HASHING_STAGE && (stage) < EQUIHASH_FIRST_HASHING_STAGE + 3)

/* Two groups share a multiprocessor, so that one sorts while the other waits for memory, if its
 * 65,536 registers can hold the words that they would not stash. But a group that hashes holds up
 * the other, whose cells then leave the cache and are read twice. Only the largest cards have the
 * bandwidth to spare for that. */
#define FITS_TWICE(stage)                                                                          \
    (MEAN_BUCKET > 4096 ? IS_LARGEST && ITEM_WORDS(stage) == 1                                     \
                        : PLANES_AMONG(2, stage) + 3 > GREATER(3, ITEM_WORDS(stage)))
#define GROUPS(stage) (FITS_TWICE(stage) && (IS_LARGEST || !MAY_HASH(stage)) ? 2 : 1)
#define REGISTERS_FOR_ITEMS 56000 /* the rest hold addresses and the like */

/* Where not even one plane fits, the end of the scratch lies in device memory. Few slots are that
 * high. */
#define SCRATCH_WORDS LESSER(SLOTS, PLANE_WORDS_AMONG(1))
#define OVERFLOW_WORDS (SLOTS - SCRATCH_WORDS)

#define SIFT_THREADS LESSER(256, THREADS)
#define SOLUTION_INDICES (1 << EQ_K)
#define SOLUTION_SIZE (SOLUTION_INDICES * (DIGIT_BITS + 1) / 8)
#define TRACE_THREADS LESSER(SOLUTION_INDICES, SIFT_THREADS)

STATIC_ASSERT(SLOTS <= SLOT_MASK + 1 && SLOTS * 4 <= 0xffff, "a slot's offset fits 16 bits");
STATIC_ASSERT(SLOTS *(SLOTS + 1) / 2 <= 1 << PAIR_BITS, "every pair has a number");
STATIC_ASSERT(LEAF_SLOTS <= EARLY_SLOTS && BUCKETS <= LEAF_SLOTS, "the leaves fit the slots");
STATIC_ASSERT(EARLY_SLOTS % THREADS == 0 && SLOTS % THREADS == 0 && KEYS % THREADS == 0,
              "slots and keys divide among the threads");
STATIC_ASSERT(RUN_TILES % LISTED_CELLS == 0, "a run of tiles begins with a thread's first");
STATIC_ASSERT(ITEM_WORDS(0) <= WORDS_MAX && ITEM_WORDS(EQ_K - 1) == 1, "items fit their words");
STATIC_ASSERT(SCRATCH_WORDS >= KEYS && SCRATCH_WORDS >= BUCKETS, "counters fit shared memory");

#endif
