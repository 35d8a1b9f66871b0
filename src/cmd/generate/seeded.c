#include "src/cmd/generate/seeded.h"

#include "block/pow.h"

#include <math.h>
#include <string.h>

static bool open_search(struct seeded_search *seeded, struct error *error,
                        const struct block_pow *pow, const struct options *options)
{
    if (seeded->search && block_pow_equal(&seeded->pow, pow))
        return true;
    gpu_close(seeded->search);
    struct gpu_device cpu = gpu_cpu();
    struct gpu_settings settings = {
        .pow = *pow, .threads = options->threads, .max_memory = options->max_memory};
    seeded->pow = *pow;
    seeded->search = gpu_open(error, &cpu, &settings);
    return seeded->search;
}

/* Sets `best` to the least of the results that make a block, by nonce and then by solution. */
static bool pick(struct block_share *best, const struct job *job, const struct gpu_results *results)
{
    const struct block_job *block = job->block;
    size_t size = block->pow.algorithm->solution_size;
    bool has_best = false;
    uint32_t least = 0;
    for (size_t i = 0; i < results->count; i++) {
        struct block_share share = *best;
        job_set_nonce(job, &share, results->nonces[i]);
        if (size)
            memcpy(share.solution, results->solutions + i * size, size);
        if (has_best &&
            (results->nonces[i] == least ? memcmp(share.solution, best->solution, size) > 0
                                         : results->nonces[i] > least))
            continue;
        uint8_t input[BLOCK_INPUT_MAX];
        struct error why;
        block_job_input(block, input, &share);
        if (block_pow_check(&block->pow, &why, input, share.solution, &block->target)) {
            *best = share;
            least = results->nonces[i];
            has_best = true;
        }
    }
    return has_best;
}

bool seeded_search(struct seeded_search *seeded, struct block_share *share, struct error *error,
                   const struct job *job, const struct options *options)
{
    if (!open_search(seeded, error, &job->block->pow, options))
        return false;
    struct gpu_batch batch = {.target = job->block->target};
    double size = fmin(ceil(block_target_work(&batch.target)), gpu_shape(seeded->search).batch);
    struct nonce_range range;
    while (job_take_range(job, &range)) {
        for (; range.first < range.end; range.first += batch.count) {
            struct gpu_results results;
            *share = range.share;
            job_set_nonce(job, share, (uint32_t)range.first);
            block_job_input(job->block, batch.input, share);
            batch.count = (uint32_t)fmin(size, (double)(range.end - range.first));
            if (!gpu_submit(seeded->search, error, &batch) ||
                !gpu_collect(seeded->search, &results, error))
                return false;
            if (pick(share, job, &results))
                return true;
        }
    }
    return error_set(error, "no nonce makes a block; try another --block-time");
}
