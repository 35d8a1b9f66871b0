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

/* Solves the same nonces each time, for at least so many batches and seconds. */
static bool run_trial(struct equihash *search, struct trial *trial, struct error *error,
                      unsigned variant, unsigned batches, double seconds)
{
    equihash_use_variant(search, variant);
    const struct gpu_shape *shape = &search->base.shape;
    struct gpu_batch batch = {.count = shape->batch};
    unsigned submitted = 0, collected = 0;
    double start = seconds_now();
    *trial = (struct trial){0};
    do {
        while (submitted - collected < shape->depth &&
               (submitted < batches || seconds_now() - start < seconds)) {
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
    return trial->invalid ? 0 : (double)trial->valid * trial->nonces / trial->seconds;
}

/* How long the next trial may take, with the batches that are in flight when its time is up. */
static double longest_trial(const struct equihash *search, const struct trial *last)
{
    double batch_seconds = last->seconds * search->base.shape.batch / last->nonces;
    return trial_seconds + (EQUIHASH_DEPTH_MAX + 1) * batch_seconds;
}

struct winner {
    unsigned variant;
    double merit; /* 0 until a variant has been seen to work */
};

/* Tries each part of the variant that has memory, the simplest first, as long as there is time.
 * After a failure, `best` is the best before it. */
static bool time_variants(struct equihash *search, struct winner *best, struct error *error)
{
    unsigned possible = search->variant;
    double deadline = seconds_now() + tuning_seconds;
    struct trial trial;
    *best = (struct winner){0};
    if (!run_trial(search, &trial, error, 0, 1, trial_seconds / 2)) /* raises the card's clocks */
        return false;
    for (unsigned variant = 0; variant <= possible; variant++) {
        if (variant & ~possible || seconds_now() + longest_trial(search, &trial) > deadline)
            continue;
        if (!run_trial(search, &trial, error, variant, CHECKED_BATCHES, trial_seconds)) {
            char name[NAME_SIZE];
            name_variant(name, variant);
            return error_set(error, "while timing the variant %s: %s", name, error->text);
        }
        if (merit(&trial) > best->merit * margin)
            *best = (struct winner){variant, merit(&trial)};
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

static bool recall_variant(const struct equihash *search, unsigned *variant)
{
    size_t size;
    struct gpu_cache_key key = cache_key(search);
    uint8_t *name = gpu_cache_read(&size, search->context->cache_folder, &key);
    bool is_known = name && find_variant(variant, name, size);
    free(name);
    return is_known;
}

/* What worked is remembered even if a later variant fails, so that the next opening avoids it. */
static bool find_fastest(struct equihash *search, unsigned *variant, struct error *error)
{
    struct gpu_cache_key key = cache_key(search);
    struct winner best;
    bool ok = time_variants(search, &best, error);
    char name[NAME_SIZE];
    name_variant(name, best.variant);
    if (best.merit > 0)
        gpu_cache_write(search->context->cache_folder, &key, (const uint8_t *)name, strlen(name));
    *variant = best.variant;
    return ok;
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
    bool is_worth_tuning =
        folder && search->context->is_gpu && search->layout.stages[0].groups >= TUNED_BUCKETS;
    *variant = USUAL_VARIANT;
    if (!must_tune && (recall_variant(search, variant) || !is_worth_tuning))
        return true;

    /* If memory is shorter than the driver said, this leaves fewer variants, and so another key. */
    if (!equihash_allocate(search, error, settings, EQUIHASH_EVERY_FEATURE))
        return false;
    return (!must_tune && recall_variant(search, variant)) || find_fastest(search, variant, error);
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
