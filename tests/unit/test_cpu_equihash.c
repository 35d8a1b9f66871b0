/* The CPU's Equihash solver, against complete solution sets and a brute-force search. */
#include "tests/unit/cpu_support.h"

#include "block/bytes.h"
#include "block/equihash.h"
#include "block/pow.h"

#include <string.h>

static size_t times_found(const struct gpu_finds *finds, uint32_t nonce, const uint8_t *solution,
                          size_t size)
{
    size_t times = 0;
    for (size_t i = 0; i < finds->count; i++)
        times +=
            finds->nonces[i] == nonce && memcmp(finds->solutions + i * size, solution, size) == 0;
    return times;
}

/* Each of the first `cases` inputs must give the recorded solutions, once each, and no other. */
static void check_recall(const char *algorithm, const char *name, size_t cases, unsigned threads)
{
    json_t *fixture = test_fixture(name);
    const char *pers = json_string_value(json_object_get(fixture, "personalization"));
    struct gpu_settings settings = test_cpu_settings(algorithm, pers, threads);
    struct gpu_search *search = test_cpu_open(&settings);
    size_t total = 0;
    for (size_t i = 0; i < cases; i++) {
        json_t *known = json_array_get(json_object_get(fixture, "cases"), i);
        json_t *solutions = json_object_get(known, "solutions"), *hex;
        struct gpu_batch batch = {.count = 1};
        test_hex(batch.input, sizeof batch.input, json_object_get(known, "equihash_input"));
        struct gpu_finds finds = test_cpu_search(search, &batch);
        assert_int_equal(finds.count, json_array_size(solutions));
        size_t index;
        json_array_foreach(solutions, index, hex) {
            uint8_t solution[BLOCK_SOLUTION_MAX];
            size_t size = test_hex(solution, sizeof solution, hex);
            uint32_t nonce = block_load32(batch.input + 136);
            assert_int_equal(times_found(&finds, nonce, solution, size), 1);
        }
        total += finds.count;
    }
    assert_true(total > 0);
    gpu_close(search);
    json_decref(fixture);
}

static void check_recall_of_smaller_sizes(void)
{
    check_recall("48,5", "equihash/recall-48-5-ZcashPoW.json", 64, 1);
    check_recall("96,5", "equihash/recall-96-5-BgoldPoW.json", 32, 2);
    check_recall("200,9", "equihash/recall-200-9-ZcashPoW.json", 2, 3);
}

static void every_instruction_set_finds_every_recorded_solution(void **state)
{
    (void)state;
    test_cpu_each_isa(check_recall_of_smaller_sizes);
}

static void threads_share_a_nonce_of_144_5(void **state)
{
    (void)state;
    check_recall("144,5", "equihash/recall-144-5-BgoldPoW.json", 1, 2);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_instruction_set_finds_every_recorded_solution),
        cmocka_unit_test(threads_share_a_nonce_of_144_5),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
