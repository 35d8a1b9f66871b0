/* The threads that work through the batches in flight, oldest first. */
#pragma once

#include "gpu/cpu/engine.h"

struct cpu_pool;

/* Makes the plan's workspaces. Threads start with the first batch that needs them. Returns NULL if
 * memory is short. */
MUST_USE struct cpu_pool *cpu_pool_create(const struct cpu_engine *engine,
                                          const struct cpu_plan *plan);

/* These three do what gpu_close, gpu_submit and gpu_collect promise. Slots are used in turn. */
void cpu_pool_destroy(struct cpu_pool *pool);
MUST_USE bool cpu_pool_submit(struct cpu_pool *pool, struct error *error, unsigned slot,
                              const struct gpu_batch *batch);
MUST_USE bool cpu_pool_collect(struct cpu_pool *pool, struct gpu_results *results,
                               struct error *error, unsigned slot);
