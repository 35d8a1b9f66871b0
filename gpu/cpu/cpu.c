/* The CPU as a device: fits an engine to the machine and hands it to a pool of threads. */
#include "gpu/cpu/machine.h"
#include "gpu/cpu/pool.h"
#include "gpu/search_ops.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>

enum {
    THREADS_MAX = 1024,
};

struct cpu_search {
    struct gpu_search search;
    struct cpu_pool *pool;
};

struct gpu_device gpu_cpu(void)
{
    struct gpu_device device = {
        .api = GPU_CPU,
        .id = "cpu",
        .memory_bytes = (uint64_t)sysconf(_SC_PHYS_PAGES) * (uint64_t)sysconf(_SC_PAGESIZE),
        .is_default = true,
    };
    cpu_machine_name(device.name, sizeof device.name, "");
    return device;
}

/* Plans for as many of the wanted threads as memory allows. */
static bool fit_plan(struct cpu_plan *plan, struct error *error, const struct cpu_engine *engine,
                     const struct gpu_settings *settings)
{
    unsigned wanted = settings->threads ? settings->threads : cpu_machine_cores("");
    uint64_t available = cpu_machine_free_memory("");
    struct error shortage;
    for (plan->threads = MIN(wanted, THREADS_MAX); plan->threads > 0; plan->threads--) {
        engine->plan(plan);
        if (gpu_memory_fits(&shortage, settings, plan->shape.memory_bytes, available))
            return true;
    }
    return error_set(error, "%s", shortage.text);
}

static struct gpu_search *cpu_open(struct error *error, const struct gpu_device *device,
                                   const struct gpu_settings *settings)
{
    (void)device;
    const struct cpu_engine *engine =
        settings->pow.algorithm->family == BLOCK_EQUIHASH ? &cpu_equihash_engine : &cpu_hash_engine;
    struct cpu_plan plan = {.pow = settings->pow,
                            .isa = cpu_isa_choose(error),
                            .is_low_priority = settings->is_low_priority};
    if (!plan.isa || !fit_plan(&plan, error, engine, settings))
        return NULL;

    struct cpu_search *cpu = calloc(1, sizeof *cpu);
    if (cpu)
        cpu->pool = cpu_pool_create(engine, &plan);
    if (!cpu || !cpu->pool) {
        free(cpu);
        error_format(error, "%s needs %.0f MiB of memory, and the system refused it",
                     plan.pow.algorithm->name, (double)plan.shape.memory_bytes / (1 << 20));
        return NULL;
    }
    cpu->search.shape = plan.shape;
    snprintf(cpu->search.shape.variant, sizeof plan.shape.variant, "%s", plan.isa->name);
    return &cpu->search;
}

static struct cpu_pool *pool_of(struct gpu_search *search)
{
    return ((struct cpu_search *)search)->pool;
}

static void cpu_close(struct gpu_search *search)
{
    cpu_pool_destroy(pool_of(search));
    free(search);
}

static bool cpu_submit(struct gpu_search *search, struct error *error, unsigned slot,
                       const struct gpu_batch *batch)
{
    return cpu_pool_submit(pool_of(search), error, slot, batch);
}

static bool cpu_collect(struct gpu_search *search, struct gpu_results *results, struct error *error,
                        unsigned slot)
{
    return cpu_pool_collect(pool_of(search), results, error, slot);
}

const struct gpu_search_ops gpu_cpu_ops = {
    .open = cpu_open,
    .close = cpu_close,
    .submit = cpu_submit,
    .collect = cpu_collect,
};
