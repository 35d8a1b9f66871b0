/* The inner loops, in one copy for each instruction set. */
#pragma once

#include "gpu/gpu.h"

struct cpu_solver;

/* Puts each winning nonce of the `count` that start at `first` into `winners`, which has room for
 * `count`, and returns how many there are. The nonce in the batch's input is not used. */
typedef size_t cpu_myr_gr_fn(uint32_t *winners, const struct gpu_batch *batch, uint32_t first,
                             uint32_t count);

/* One task's share of the solver's current step; see gpu/cpu/equihash/solver.h. */
typedef void cpu_step_fn(struct cpu_solver *solver, unsigned task);

cpu_myr_gr_fn cpu_myr_gr_portable, cpu_myr_gr_avx2, cpu_myr_gr_avx512;
cpu_step_fn cpu_leaves_portable, cpu_leaves_avx2, cpu_leaves_avx512;
cpu_step_fn cpu_collide_portable, cpu_collide_avx2, cpu_collide_avx512;

struct cpu_isa {
    const char *name;
    bool (*present)(void);
    uint32_t myr_gr_batch; /* a few milliseconds of hashes on one core */
    cpu_myr_gr_fn *myr_gr;
    cpu_step_fn *leaves, *collide;
};

/* Fastest first. The last is present everywhere. */
extern const struct cpu_isa cpu_isas[];
extern const size_t cpu_isa_count;

/* The set that the environment variable ADIT_CPU names, or else the fastest one present. Returns
 * NULL if the name is unknown or this processor lacks the set. */
MUST_USE const struct cpu_isa *cpu_isa_choose(struct error *error);
