/* The engine for plain hashes: one step, in which every thread takes runs of nonces. */
#include "block/pow.h"
#include "gpu/cpu/engine.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

enum {
    MYR_GR_RUN = 2048,
    MYR_GR_QUICK = 512,
    SCRYPT_BATCH = 16, /* for each thread */
    DEPTH = 2,
};

struct scan {
    const struct cpu_plan *plan;
    struct cpu_work *work;
    atomic_uint next_run;
};

static bool is_scrypt(const struct cpu_plan *plan)
{
    return plan->pow.algorithm->family == BLOCK_SCRYPT;
}

static uint32_t run_length(const struct cpu_plan *plan)
{
    return is_scrypt(plan) ? 1 : MYR_GR_RUN;
}

static void scan_plan(struct cpu_plan *plan)
{
    plan->workspaces = DEPTH;
    plan->tasks = plan->threads;
    plan->quick = is_scrypt(plan) ? 1 : MYR_GR_QUICK;
    plan->shape.depth = DEPTH;
    plan->shape.batch = plan->threads * (is_scrypt(plan) ? SCRYPT_BATCH : plan->isa->myr_gr_batch);

    /* Scrypt's table, or the results of batches in which every nonce wins. */
    plan->shape.memory_bytes = is_scrypt(plan) ? plan->threads * (UINT64_C(128) << 10)
                                               : plan->shape.batch * sizeof(uint32_t) * DEPTH;
}

static void *scan_create(const struct cpu_plan *plan)
{
    struct scan *scan = calloc(1, sizeof *scan);
    if (scan)
        scan->plan = plan;
    return scan;
}

static bool scan_begin(void *workspace, struct cpu_work *work, unsigned step)
{
    struct scan *scan = workspace;
    scan->work = work;
    scan->next_run = 0;
    return step == 0;
}

static bool nonce_wins(const struct block_pow *pow, const struct gpu_batch *batch, uint32_t nonce)
{
    uint8_t input[BLOCK_INPUT_MAX];
    memcpy(input, batch->input, sizeof input);
    block_pow_set_nonce(pow, input, nonce);
    struct block_pow_hash hash = block_pow_hash(pow, input, NULL);
    return block_target_met(&batch->target, &hash);
}

static void scan_run(void *workspace, unsigned task)
{
    (void)task;
    struct scan *scan = workspace;
    const struct cpu_plan *plan = scan->plan;
    struct cpu_work *work = scan->work;
    uint32_t length = run_length(plan), run;
    while (cpu_work_take(work, &run, &scan->next_run, howmany(work->batch.count, length))) {
        uint32_t first = work->first_nonce + run * length;
        if (is_scrypt(plan)) {
            if (nonce_wins(&plan->pow, &work->batch, first))
                cpu_work_add(work, &first, NULL, 1);
        } else {
            uint32_t winners[MYR_GR_RUN];
            uint32_t count = MIN(length, work->batch.count - run * length);
            size_t won = plan->isa->myr_gr(winners, &work->batch, first, count);
            cpu_work_add(work, winners, NULL, won);
        }
    }
}

const struct cpu_engine cpu_hash_engine = {scan_plan, scan_create, free, scan_begin, scan_run};
