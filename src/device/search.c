#include "src/device/search.h"

#include <inttypes.h>
#include <pthread.h>
#include <string.h>

/* A little under a complete solver's mean. That is near 2, except that in the smallest size many
 * would-be solutions repeat an index. */
static double solutions_per_nonce(const struct block_algorithm *algorithm)
{
    return algorithm->n < 96 ? 0.6 : 1.8;
}

bool hunt_open(struct hunt *hunt, struct error *error, const struct gpu_device *device,
               const struct block_pow *pow, const struct options *options)
{
    struct gpu_settings settings = {.pow = *pow,
                                    .threads = options->threads,
                                    .max_memory = options->max_memory,
                                    .shared_kib = options->shared_memory};
    *hunt = (struct hunt){.search = gpu_open(error, device, &settings), .pow = *pow};
    return hunt->search;
}

void hunt_close(struct hunt *hunt)
{
    gpu_close(hunt->search);
    hunt->search = NULL;
}

size_t hunt_in_flight(const struct hunt *hunt)
{
    return hunt->submitted - hunt->collected;
}

bool hunt_has_room(const struct hunt *hunt)
{
    return hunt_in_flight(hunt) < gpu_shape(hunt->search).depth;
}

size_t hunt_next_slot(const struct hunt *hunt)
{
    return hunt->submitted % GPU_DEPTH_MAX;
}

uint32_t hunt_submit(struct hunt *hunt, struct error *error, const uint8_t *input, uint32_t first,
                     uint64_t count, const struct block_target *target)
{
    struct gpu_batch *batch = &hunt->batches[hunt_next_slot(hunt)];
    uint32_t most = gpu_shape(hunt->search).batch;
    memcpy(batch->input, input, hunt->pow.algorithm->input_size);
    block_pow_set_nonce(&hunt->pow, batch->input, first);
    batch->count = count < most ? (uint32_t)count : most;
    batch->target = *target;
    if (!gpu_submit(hunt->search, error, batch))
        return 0;
    hunt->submitted++;
    return batch->count;
}

bool hunt_collect(struct hunt *hunt, struct haul *haul, struct error *error)
{
    haul->slot = hunt->collected++ % GPU_DEPTH_MAX;
    haul->batch = &hunt->batches[haul->slot];
    return gpu_collect(hunt->search, &haul->finds, error);
}

static bool is_equihash(const struct block_algorithm *algorithm)
{
    return algorithm->family == BLOCK_EQUIHASH;
}

struct candidate hunt_candidate(const struct hunt *hunt, const struct haul *haul, size_t index)
{
    const struct block_algorithm *algorithm = hunt->pow.algorithm;
    struct candidate candidate = {.nonce = haul->finds.nonces[index]};
    if (is_equihash(algorithm))
        candidate.solution = haul->finds.solutions + index * algorithm->solution_size;
    memcpy(candidate.input, haul->batch->input, sizeof candidate.input);
    block_pow_set_nonce(&hunt->pow, candidate.input, candidate.nonce);
    return candidate;
}

/* Looks back only a little way, which catches a device that stutters at a constant cost. */
static bool is_repeat(const struct hunt *hunt, const struct gpu_finds *finds, size_t index)
{
    enum {
        LOOK_BACK = 32
    };
    size_t size = hunt->pow.algorithm->solution_size;
    for (size_t i = index > LOOK_BACK ? index - LOOK_BACK : 0; i < index; i++)
        if (finds->nonces[i] == finds->nonces[index] &&
            (size == 0 ||
             memcmp(finds->solutions + i * size, finds->solutions + index * size, size) == 0))
            return true;
    return false;
}

bool hunt_verify(const struct hunt *hunt, struct error *error, const struct haul *haul,
                 size_t index)
{
    const struct gpu_batch *batch = haul->batch;
    struct candidate candidate = hunt_candidate(hunt, haul, index);
    uint32_t first = block_load32(batch->input + hunt->pow.algorithm->input_size - 4);
    if (candidate.nonce - first >= batch->count)
        return error_set(error, "nonce %" PRIu32 " is outside its batch", candidate.nonce);
    if (is_repeat(hunt, &haul->finds, index))
        return error_set(error, "a find for nonce %" PRIu32 " came twice", candidate.nonce);
    if (candidate.solution)
        return block_pow_check_solution(&hunt->pow, error, candidate.input, candidate.solution);
    return block_pow_check(&hunt->pow, error, candidate.input, NULL, &batch->target);
}

/* Every `stride`th find of a haul. */
struct portion {
    const struct hunt *hunt;
    const struct haul *haul;
    size_t first, stride;
    size_t invalid;
    struct error error;
};

static void *verify_portion(void *argument)
{
    struct portion *portion = argument;
    for (size_t i = portion->first; i < portion->haul->finds.count; i += portion->stride)
        portion->invalid += !hunt_verify(portion->hunt, &portion->error, portion->haul, i);
    return NULL;
}

/* A fast card finds 200,9 solutions about as fast as one core can verify them, so those are shared
 * among a few threads. */
size_t hunt_count_invalid(const struct hunt *hunt, struct error *error, const struct haul *haul)
{
    enum {
        THREADS = 4,
        COSTLY_K = 9
    };
    size_t count = hunt->pow.algorithm->k >= COSTLY_K ? haul->finds.count : 1;
    count = count < THREADS ? count : THREADS;
    struct portion portions[THREADS];
    pthread_t threads[THREADS];
    bool has_thread[THREADS];
    for (size_t i = 0; i < count; i++) {
        portions[i] = (struct portion){.hunt = hunt, .haul = haul, .first = i, .stride = count};
        has_thread[i] =
            i > 0 && pthread_create(&threads[i], NULL, verify_portion, &portions[i]) == 0;
    }
    size_t invalid = 0;
    for (size_t i = 0; i < count; i++) {
        if (has_thread[i])
            pthread_join(threads[i], NULL);
        else
            verify_portion(&portions[i]);
        if (portions[i].invalid)
            *error = portions[i].error;
        invalid += portions[i].invalid;
    }
    return invalid;
}

struct block_target hunt_probe_target(const struct hunt *hunt)
{
    return block_target_from_probability(0.25 / gpu_shape(hunt->search).batch);
}

double hunt_nonces_per_block(const struct block_algorithm *algorithm,
                             const struct block_target *target)
{
    return block_target_work(target) /
           (is_equihash(algorithm) ? solutions_per_nonce(algorithm) : 1);
}

bool hunt_check_yield(struct hunt *hunt, struct error *error, const struct haul *haul)
{
    /* A sound device finds under half of 200 less than once in 10^12 windows. */
    enum {
        WINDOW = 200
    };
    const struct gpu_batch *batch = haul->batch;
    hunt->due_finds += is_equihash(hunt->pow.algorithm)
                           ? batch->count * solutions_per_nonce(hunt->pow.algorithm)
                           : batch->count / block_target_work(&batch->target);
    hunt->true_finds += (double)haul->finds.count;
    if (hunt->due_finds < WINDOW)
        return true;
    bool ok = hunt->true_finds >= hunt->due_finds / 2 ||
              error_set(error, "it found %.0f results where about %.0f were due", hunt->true_finds,
                        hunt->due_finds);
    hunt->due_finds = hunt->true_finds = 0;
    return ok;
}
