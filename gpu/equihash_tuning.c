/* Finds the fastest variant of the Equihash search on a card, and remembers it. */
#include "gpu/equihash.h"

#include "block/equihash.h"
#include "block/pow.h"
#include "gpu/cache.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum {
    NAME_SIZE = 40,
    /* For a search that is not tuned. */
    USUAL_VARIANT = EQUIHASH_OVERLAP,
    /* Sizes with fewer buckets serve only test chains, which would rather start at once. */
    TUNED_BUCKETS = 512,
    /* Every trial solves these and verifies the results. Some are hashed during others' joins. */
    CHECKED_BATCHES = 4,
};

static const double trial_seconds = 0.6, tuning_seconds = 20;
/* Features cost memory, so a variant with more must win by more than the noise. */
static const double margin = 1.005;

static const char *const feature_names[] = {"overlap", "read-ahead", "two-streams"};

/* Such as "overlap+two-streams". */
static void name_variant(char name[NAME_SIZE], unsigned variant)
{
    int length = 0;
    snprintf(name, NAME_SIZE, "plain");
    for (unsigned i = 0; i < COUNT_OF(feature_names); i++)
        if (variant >> i & 1)
            length += snprintf(name + length, NAME_SIZE - (size_t)length, "%s%s", length ? "+" : "",
                               feature_names[i]);
}

static bool find_variant(unsigned *variant, const void *text, size_t size)
{
    for (unsigned each = 0; each <= EQUIHASH_EVERY_FEATURE; each++) {
        char name[NAME_SIZE];
        name_variant(name, each);
        if (strlen(name) == size && memcmp(name, text, size) == 0) {
            *variant = each;
            return true;
        }
    }
    return false;
}

static double seconds_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

struct trial {
    double seconds;
    uint32_t nonces;
    size_t valid, invalid; /* solutions of the checked batches */
};

static void verify(struct trial *trial, const struct block_pow *pow,
                   const struct gpu_results *results)
{
    uint8_t input[EQUIHASH_INPUT_SIZE] = {0};
    for (size_t i = 0; i < results->count; i++) {
        const uint8_t *solution = results->solutions + i * pow->algorithm->solution_size;
        block_pow_set_nonce(pow, input, results->nonces[i]);
        if (block_equihash_verify(pow, input, sizeof input, solution) == BLOCK_EQUIHASH_VALID)
            trial->valid++;
        else
            trial->invalid++;
    }
}

/* Solves the same nonces each time, for at least `seconds`. */
static bool run_trial(struct equihash *search, struct trial *trial, struct error *error,
                      unsigned variant, double seconds)
{
    equihash_use_variant(search, variant);
    const struct gpu_shape *shape = &search->base.shape;
    struct gpu_batch batch = {.count = shape->batch};
    unsigned submitted = 0, collected = 0;
    double start = seconds_now();
    *trial = (struct trial){0};
    do {
        while (submitted - collected < shape->depth &&
               (submitted < CHECKED_BATCHES || seconds_now() - start < seconds)) {
            block_pow_set_nonce(&search->pow, batch.input, trial->nonces);
            trial->nonces += batch.count;
            if (!equihash_submit(&search->base, error, submitted++ % EQUIHASH_DEPTH_MAX, &batch))
                return false;
        }
        struct gpu_results results;
        if (!equihash_collect(&search->base, &results, error, collected % EQUIHASH_DEPTH_MAX))
            return false;
        if (collected++ < CHECKED_BATCHES)
            verify(trial, &search->pow, &results);
    } while (collected < submitted);
    trial->seconds = seconds_now() - start;
    return true;
}

/* A variant that loses solutions is the slower for it, and one that makes them up is no use. */
static double merit(const struct trial *trial)
{
    return trial->invalid ? 0 : (double)(trial->valid + 1) * trial->nonces / trial->seconds;
}

/* Tries each part of the variant that has memory, the simplest first, as long as there is time. */
static bool time_variants(struct equihash *search, unsigned *best, struct error *error)
{
    unsigned possible = search->variant;
    double deadline = seconds_now() + tuning_seconds, best_merit = 0;
    struct trial trial;
    *best = 0;
    if (!run_trial(search, &trial, error, 0, trial_seconds / 2)) /* raises the card's clocks */
        return false;
    for (unsigned variant = 0; variant <= possible; variant++) {
        if (variant & ~possible || seconds_now() + 2 * trial.seconds > deadline)
            continue;
        if (!run_trial(search, &trial, error, variant, trial_seconds))
            return false;
        if (merit(&trial) > best_merit * margin) {
            best_merit = merit(&trial);
            *best = variant;
        }
    }
    return true;
}

/* The choice is among the variants that the device has memory for, so those are part of the key. */
static struct gpu_cache_key cache_key(const struct equihash *search)
{
    char possible[NAME_SIZE];
    name_variant(possible, search->variant);
    const char *texts[] = {search->context->identity, search->image->source, search->image->options,
                           possible};
    return gpu_cache_key(texts, COUNT_OF(texts));
}

static bool recall_variant(unsigned *variant, const char *folder, const struct gpu_cache_key *key)
{
    size_t size;
    uint8_t *name = gpu_cache_read(&size, folder, key);
    bool is_known = name && find_variant(variant, name, size);
    free(name);
    return is_known;
}

static bool choose_variant(struct equihash *search, unsigned *variant, struct error *error,
                           const struct gpu_settings *settings)
{
    const char *forced = getenv("ADIT_VARIANT"), *folder = search->context->cache_folder;
    bool must_tune = forced && strcmp(forced, "tune") == 0;
    if (forced && *forced && !must_tune)
        return find_variant(variant, forced, strlen(forced)) ||
               error_set(error, "ADIT_VARIANT must be tune, plain, or any of "
                                "overlap+read-ahead+two-streams in that order");

    if (!equihash_choose_shape(search, error, settings, EQUIHASH_EVERY_FEATURE))
        return false;
    struct gpu_cache_key key = cache_key(search);
    bool is_worth_tuning =
        folder && search->context->is_gpu && search->layout.stages[0].groups >= TUNED_BUCKETS;
    *variant = USUAL_VARIANT;
    if (!must_tune && (recall_variant(variant, folder, &key) || !is_worth_tuning))
        return true;

    if (!equihash_allocate(search, error, settings, EQUIHASH_EVERY_FEATURE) ||
        !time_variants(search, variant, error))
        return false;
    char name[NAME_SIZE];
    name_variant(name, *variant);
    gpu_cache_write(folder, &key, (const uint8_t *)name, strlen(name));
    return true;
}

bool equihash_tune(struct equihash *search, struct error *error,
                   const struct gpu_settings *settings)
{
    unsigned variant;
    if (!choose_variant(search, &variant, error, settings) ||
        !equihash_allocate(search, error, settings, variant))
        return false;
    char name[NAME_SIZE];
    struct gpu_shape *shape = &search->base.shape;
    name_variant(name, search->variant);
    snprintf(shape->variant, sizeof shape->variant, "%u KiB, %s", search->image->shared_kib, name);
    return true;
}
