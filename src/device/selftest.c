#include "src/device/selftest.h"

static bool search(struct hunt *hunt, struct haul *haul, struct error *error, const uint8_t *input,
                   uint32_t first, uint32_t count, const struct block_target *target)
{
    return hunt_submit(hunt, error, input, first, count, target) &&
           hunt_collect(hunt, haul, error) && hunt_count_invalid(hunt, error, haul) == 0;
}

/* The device must name exactly the winners that the plain verifier does. */
static bool test_hashes(struct hunt *hunt, struct error *error, uint8_t *input)
{
    uint32_t count = hunt->pow.algorithm->family == BLOCK_SCRYPT ? 8 : 61;
    struct block_target half = block_target_from_probability(0.5);
    struct haul haul;
    if (!search(hunt, &haul, error, input, 0, count, &half))
        return false;
    size_t winners = 0;
    for (uint32_t nonce = 0; nonce < haul.batch->count; nonce++) {
        block_pow_set_nonce(&hunt->pow, input, nonce);
        struct block_pow_hash hash = block_pow_hash(&hunt->pow, input, NULL);
        winners += block_target_met(&half, &hash);
    }
    return haul.finds.count == winners ||
           error_set(error, "it found %zu of %zu winning nonces", haul.finds.count, winners);
}

/* No stored answer could cover every personalization, but a solution proves itself. Up to half of
 * all nonces have none. */
static bool test_solutions(struct hunt *hunt, struct error *error, const uint8_t *input)
{
    enum {
        NONCES_MAX = 40
    };
    struct block_target unused = {{0}};
    for (uint32_t nonce = 0; nonce < NONCES_MAX; nonce++) {
        struct haul haul;
        if (!search(hunt, &haul, error, input, nonce, 1, &unused))
            return false;
        if (haul.finds.count > 0)
            return true;
    }
    return error_set(error, "it found no solution in %d nonces", NONCES_MAX);
}

bool selftest_run(struct hunt *hunt, struct error *error)
{
    uint8_t input[BLOCK_INPUT_MAX];
    for (size_t i = 0; i < sizeof input; i++)
        input[i] = (uint8_t)(37 * i + 11);
    bool ok = hunt->pow.algorithm->family == BLOCK_EQUIHASH ? test_solutions(hunt, error, input)
                                                            : test_hashes(hunt, error, input);
    return ok || error_set(error, "the known-answer test failed: %s", error->text);
}
