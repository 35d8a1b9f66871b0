/* How the thread pool drives an algorithm.
 *
 * A batch in progress has a workspace to itself and passes through steps. Each step runs once for
 * each task of the workspace, on whichever threads are free, and ends before the next begins. The
 * tasks take the step's work piece by piece, so one that starts late holds nobody up. */
#pragma once

#include "gpu/cpu/isa.h"

#include <pthread.h>
#include <stdatomic.h>

/* A batch and what has been found in it. */
struct cpu_work {
    struct gpu_batch batch;
    uint32_t first_nonce;
    size_t solution_size;
    const atomic_bool *abandoned; /* once set, nobody will read the results */

    pthread_mutex_t lock; /* guards the rest */
    size_t count, capacity;
    uint32_t *nonces;
    uint8_t *solutions;
    bool out_of_memory;
};

/* Adds results, from any thread. `solutions` is NULL unless the algorithm is Equihash. */
void cpu_work_add(struct cpu_work *work, const uint32_t *nonces, const uint8_t *solutions,
                  size_t count);

/* Takes the next of `pieces` pieces. False once they are all taken or the work is abandoned. */
bool cpu_work_take(const struct cpu_work *work, uint32_t *piece, atomic_uint *next,
                   uint32_t pieces);

/* How an algorithm spreads over some number of threads. */
struct cpu_plan {
    struct block_pow pow;
    const struct cpu_isa *isa;
    unsigned threads;
    bool is_low_priority;

    /* The engine sets the rest. */
    unsigned workspaces, tasks;
    uint32_t quick; /* a batch this small is done sooner than a thread is woken */
    struct gpu_shape shape;
};

struct cpu_engine {
    void (*plan)(struct cpu_plan *plan);

    /* A workspace, or NULL if memory is short. The plan must outlive it. */
    void *(*create)(const struct cpu_plan *plan);
    void (*destroy)(void *workspace);

    /* Prepares a step, counted from 0, while no task runs; it must be quick. False if the batch
     * has no such step and so is done. */
    bool (*begin)(void *workspace, struct cpu_work *work, unsigned step);
    void (*run)(void *workspace, unsigned task);
};

extern const struct cpu_engine cpu_hash_engine; /* Myriad-Groestl and scrypt */
extern const struct cpu_engine cpu_equihash_engine;
