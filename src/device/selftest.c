#include "src/device/selftest.h"

#include "src/device/known_answers.h"

static bool run_batch(struct search *search, struct error *error, struct gpu_batch batch,
                      uint32_t first, uint32_t count)
{
    bool ok = search_submit(search, error, batch, first, count) && search_collect(search, error);
    for (size_t i = 0; ok && i < search->results.count; i++)
        ok = search_verify(search, error, i);
    return ok;
}

/* The device must name exactly the winners that the plain verifier does. */
static bool test_hashes(struct search *search, struct error *error, struct gpu_batch batch)
{
    batch.target = block_target_from_probability(0.5);
    if (!run_batch(search, error, batch, 0, search->pow.algorithm->family == BLOCK_SCRYPT ? 8 : 61))
        return false;
    size_t winners = 0;
    for (uint32_t nonce = 0; nonce < search->batch->count; nonce++) {
        block_pow_set_nonce(&search->pow, batch.input, nonce);
        struct block_pow_hash hash = block_pow_hash(&search->pow, batch.input, NULL);
        winners += block_target_met(&batch.target, &hash);
    }
    return search->results.count == winners ||
           error_set(error, "it found %zu of %zu winning nonces", search->results.count, winners);
}

static bool has_solution(const struct search *search, uint32_t start)
{
    size_t size = search->pow.algorithm->solution_size;
    for (size_t i = 0; i < search->results.count; i++)
        if (__builtin_bswap32(block_load32(search->results.solutions + i * size)) == start)
            return true;
    return false;
}

/* A sound GPU drops up to one solution in a hundred, so a miss only makes the test go on longer. Of
 * devices that drop half, one in 500 passes; of sound ones, under one in 100,000 fails. */
static bool test_known_solutions(struct search *search, struct error *error, struct gpu_batch batch,
                                 const struct known_answer *answers)
{
    enum {
        PASS = 10,
        MISS_COST = 3
    };
    int found = 0;
    int missed = 0;
    for (const struct known_answer *answer = answers; answer->starts[0]; answer++) {
        if (!run_batch(search, error, batch, answer->nonce, 1))
            return false;
        for (const uint32_t *start = answer->starts; *start; start++)
            ++*(has_solution(search, *start) ? &found : &missed);
        if (found - MISS_COST * missed >= PASS)
            return true;
    }
    return error_set(error, "it found %d of %d known solutions", found, found + missed);
}

/* Under any other personalization a solution proves itself, and search_check_yield() sees to their
 * number. Up to half of all nonces have none. */
static bool test_any_solution(struct search *search, struct error *error, struct gpu_batch batch)
{
    enum {
        NONCES_MAX = 40
    };
    for (uint32_t nonce = 0; nonce < NONCES_MAX; nonce++) {
        if (!run_batch(search, error, batch, nonce, 1))
            return false;
        if (search->results.count > 0)
            return true;
    }
    return error_set(error, "it found no solution in %d nonces", NONCES_MAX);
}

const char *selftest_name(const struct block_pow *pow)
{
    return !pow->algorithm->solution_size || known_answers(pow) ? "known-answer test" : "self-test";
}

bool selftest_run(struct search *search, struct error *error)
{
    struct gpu_batch batch = {0};
    for (size_t i = 0; i < sizeof batch.input; i++)
        batch.input[i] = (uint8_t)(37 * i + 11);
    const struct known_answer *answers = known_answers(&search->pow);
    bool ok;
    if (answers)
        ok = test_known_solutions(search, error, batch, answers);
    else if (search->pow.algorithm->solution_size)
        ok = test_any_solution(search, error, batch);
    else
        ok = test_hashes(search, error, batch);
    return ok || error_set(error, "the %s failed: %s", selftest_name(&search->pow), error->text);
}
