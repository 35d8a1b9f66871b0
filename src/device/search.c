#include "src/device/search.h"

#include "rpc/paths.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

/* A little under a complete solver's mean. That is near 2, except that in the smallest size many
 * would-be solutions repeat an index. */
static double solutions_per_nonce(const struct block_algorithm *algorithm)
{
    return algorithm->n < 96 ? 0.6 : 1.8;
}

bool search_is_low_priority(const struct gpu_device *device, const struct options *options)
{
    return device->api == GPU_CPU && options->command == OPTIONS_MINE;
}

bool search_open(struct search *search, struct error *error, const struct gpu_device *device,
                 const struct block_pow *pow, const struct options *options)
{
    *search = (struct search){.pow = *pow};
    bool has_cache =
        device->api != GPU_CPU && rpc_path_default(search->cache_folder, error, "~/.cache/adit/");
    if (has_cache)
        rpc_path_make_directories(search->cache_folder);
    struct gpu_settings settings = {.pow = *pow,
                                    .threads = options->threads,
                                    .max_memory = options->max_memory,
                                    .shared_kib = options->shared_memory,
                                    .cache_folder = has_cache ? search->cache_folder : NULL,
                                    .is_low_priority = search_is_low_priority(device, options)};
    search->gpu = gpu_open(error, device, &settings);
    return search->gpu;
}

void search_close(struct search *search)
{
    gpu_close(search->gpu);
    search->gpu = NULL;
}

uint32_t search_submit(struct search *search, struct error *error, struct gpu_batch batch,
                       uint32_t first, uint64_t count)
{
    uint32_t most = gpu_shape(search->gpu).batch;
    block_pow_set_nonce(&search->pow, batch.input, first);
    batch.count = count < most ? (uint32_t)count : most;
    return gpu_submit(search->gpu, error, &batch) ? batch.count : 0;
}

bool search_collect(struct search *search, struct error *error)
{
    search->batch = gpu_collect(search->gpu, &search->results, error);
    return search->batch;
}

/* It looks back only a little way, to keep the cost of a result constant. */
static bool is_repeat(const struct gpu_results *results, size_t index, size_t size)
{
    enum {
        LOOK_BACK = 32
    };
    for (size_t i = index > LOOK_BACK ? index - LOOK_BACK : 0; i < index; i++)
        if (results->nonces[i] == results->nonces[index] &&
            (size == 0 ||
             memcmp(results->solutions + i * size, results->solutions + index * size, size) == 0))
            return true;
    return false;
}

bool search_result(const struct search *search, struct search_result *result, struct error *error,
                   size_t index)
{
    const struct block_algorithm *algorithm = search->pow.algorithm;
    size_t size = algorithm->solution_size;
    result->nonce = search->results.nonces[index];
    result->solution = size ? search->results.solutions + index * size : NULL;
    uint32_t first = block_load32(search->batch->input + algorithm->input_size - 4);
    if (result->nonce - first >= search->batch->count)
        return error_set(error, "nonce %" PRIu32 " is outside its batch", result->nonce);
    return !is_repeat(&search->results, index, size) ||
           error_set(error, "a result for nonce %" PRIu32 " came twice", result->nonce);
}

bool search_verify(const struct search *search, struct error *error, size_t index)
{
    struct search_result result;
    if (!search_result(search, &result, error, index))
        return false;
    struct gpu_batch batch = *search->batch;
    block_pow_set_nonce(&search->pow, batch.input, result.nonce);
    return result.solution
               ? block_pow_check_solution(&search->pow, error, batch.input, result.solution)
               : block_pow_check(&search->pow, error, batch.input, NULL, &batch.target);
}

struct block_target search_probe_target(const struct search *search)
{
    return block_target_from_probability(0.25 / gpu_shape(search->gpu).batch);
}

double search_nonces_per_block(const struct block_algorithm *algorithm,
                               const struct block_target *target)
{
    return block_target_work(target) /
           (algorithm->solution_size ? solutions_per_nonce(algorithm) : 1);
}

/* A sound device falls seven standard deviations short in under one window in 10^10. One that finds
 * nothing does so when 50 results are due, and one that loses half at about 250. */
bool search_check_yield(struct search *search, struct error *error)
{
    enum {
        WINDOW = 1000,
        DEVIATIONS = 7
    };
    const struct block_algorithm *algorithm = search->pow.algorithm;
    const struct gpu_batch *batch = search->batch;
    search->due += algorithm->solution_size ? batch->count * solutions_per_nonce(algorithm)
                                            : batch->count / block_target_work(&batch->target);
    search->found += (double)search->results.count;
    if (search->found < search->due - DEVIATIONS * sqrt(search->due))
        return error_set(error, "it found %.0f results where about %.0f were due", search->found,
                         search->due);
    if (search->due >= WINDOW)
        search->due = search->found = 0;
    return true;
}
