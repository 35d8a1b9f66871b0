#include "gpu/cpu/engine.h"

#include <stdlib.h>
#include <string.h>

static bool grow(struct cpu_work *work, size_t capacity)
{
    uint32_t *nonces = reallocarray(work->nonces, capacity, sizeof *nonces);
    if (!nonces)
        return false;
    work->nonces = nonces;
    if (work->solution_size) {
        uint8_t *solutions = reallocarray(work->solutions, capacity, work->solution_size);
        if (!solutions)
            return false;
        work->solutions = solutions;
    }
    work->capacity = capacity;
    return true;
}

void cpu_work_add(struct cpu_work *work, const uint32_t *nonces, const uint8_t *solutions,
                  size_t count)
{
    if (count == 0)
        return;
    pthread_mutex_lock(&work->lock);
    size_t total = work->count + count;
    if (total <= work->capacity || grow(work, 2 * total)) {
        memcpy(work->nonces + work->count, nonces, count * sizeof *nonces);
        if (solutions)
            memcpy(work->solutions + work->count * work->solution_size, solutions,
                   count * work->solution_size);
        work->count = total;
    } else {
        work->out_of_memory = true;
    }
    pthread_mutex_unlock(&work->lock);
}

bool cpu_work_take(const struct cpu_work *work, uint32_t *piece, atomic_uint *next, uint32_t pieces)
{
    *piece = atomic_fetch_add_explicit(next, 1, memory_order_relaxed);
    return *piece < pieces && !atomic_load_explicit(work->abandoned, memory_order_relaxed);
}
