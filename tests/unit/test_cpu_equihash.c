/* The CPU's Equihash solver, against complete solution sets and a brute-force search. */
#include "tests/unit/cpu_support.h"

#include "block/bytes.h"
#include "block/equihash.h"
#include "block/pow.h"

#include <sodium.h>
#include <string.h>

static size_t times_found(const struct gpu_results *results, uint32_t nonce,
                          const uint8_t *solution, size_t size)
{
    size_t times = 0;
    for (size_t i = 0; i < results->count; i++)
        times += results->nonces[i] == nonce &&
                 memcmp(results->solutions + i * size, solution, size) == 0;
    return times;
}

/* Each of the last `cases` inputs must give the recorded solutions, once each, and no other. */
static void check_recall(const char *algorithm, const char *name, size_t cases, unsigned threads)
{
    json_t *fixture = test_fixture(name);
    const char *pers = json_string_value(json_object_get(fixture, "personalization"));
    struct gpu_settings settings = test_cpu_settings(algorithm, pers, threads);
    struct gpu_search *search = test_cpu_open(&settings);
    json_t *all = json_object_get(fixture, "cases");
    size_t total = 0;
    for (size_t i = json_array_size(all) - cases; i < json_array_size(all); i++) {
        json_t *known = json_array_get(all, i);
        json_t *solutions = json_object_get(known, "solutions"), *hex;
        struct gpu_batch batch = {.count = 1};
        test_hex(batch.input, sizeof batch.input, json_object_get(known, "equihash_input"));
        struct gpu_results results = test_search(search, &batch);
        assert_int_equal(results.count, json_array_size(solutions));
        size_t index;
        json_array_foreach(solutions, index, hex) {
            uint8_t solution[BLOCK_SOLUTION_MAX];
            size_t size = test_hex(solution, sizeof solution, hex);
            uint32_t nonce = block_load32(batch.input + 136);
            assert_int_equal(times_found(&results, nonce, solution, size), 1);
        }
        total += results.count;
    }
    assert_true(total > 0);
    gpu_close(search);
    json_decref(fixture);
}

static void check_recall_of_smaller_sizes(void)
{
    check_recall("48,5", "equihash/recall-48-5-ZcashPoW.json", 64, 1);
    check_recall("96,5", "equihash/recall-96-5-BgoldPoW.json", TEST_CPU_SANITIZED ? 4 : 32, 2);
}

static void every_instruction_set_finds_every_recorded_solution(void **state)
{
    (void)state;
    test_cpu_each_isa(check_recall_of_smaller_sizes);
}

/* So many threads form teams of three. */
static void threads_share_a_nonce_of_96_5(void **state)
{
    (void)state;
    check_recall("96,5", "equihash/recall-96-5-BgoldPoW.json", 8, 3 * GPU_DEPTH_MAX);
}

static void check_recall_of_200_9(void)
{
    check_recall("200,9", "equihash/recall-200-9-ZcashPoW.json", TEST_CPU_SANITIZED ? 1 : 3, 1);
}

static void recorded_200_9_solutions_are_found(void **state)
{
    (void)state;
    if (TEST_CPU_RACES_CHECKED)
        skip();
    if (TEST_CPU_SANITIZED)
        check_recall_of_200_9();
    else
        test_cpu_each_isa(check_recall_of_200_9);
}

static void threads_share_a_nonce_of_144_5(void **state)
{
    (void)state;
    if (TEST_CPU_RACES_CHECKED)
        skip();
    check_recall("144,5", "equihash/recall-144-5-BgoldPoW.json", 1, 2);
}

static void the_solution_of_a_real_192_7_block_is_found(void **state)
{
    (void)state;
    if (TEST_CPU_SANITIZED)
        skip();
    json_t *block = test_fixture("equihash/block-zero-mainnet-800000.json");
    struct gpu_settings settings = test_cpu_settings("192,7", "ZERO_PoW", 2);
    struct gpu_batch batch = {.count = 1};
    uint8_t solution[BLOCK_SOLUTION_MAX];
    test_hex(batch.input, sizeof batch.input, json_object_get(block, "equihash_input"));
    size_t size = test_hex(solution, sizeof solution, json_object_get(block, "solution"));
    json_decref(block);

    struct gpu_search *search = test_cpu_open(&settings);
    struct gpu_results results = test_search(search, &batch);
    assert_int_equal(times_found(&results, block_load32(batch.input + 136), solution, size), 1);
    for (size_t i = 0; i < results.count; i++)
        assert_int_equal(block_equihash_verify(&settings.pow, batch.input, sizeof batch.input,
                                               results.solutions + i * size),
                         BLOCK_EQUIHASH_VALID);
    gpu_close(search);
}

/* Equihash 48,5 by brute force: every pair of rows is compared, and nothing is dropped. */
struct row {
    uint8_t hash[6];
    uint32_t indices[32];
};

struct table {
    size_t count;
    struct row rows[1 << 14];
};

static void make_leaves(struct table *table, const struct block_pow *pow, const uint8_t *input)
{
    uint8_t personal[BLOCK_EQUIHASH_PERSONAL_SIZE], message[144], digest[60];
    block_equihash_personal(pow, personal);
    memcpy(message, input, 140);
    table->count = 512;
    for (uint32_t index = 0; index < table->count; index++) {
        block_store32(message + 140, index / 10);
        if (index % 10 == 0)
            crypto_generichash_blake2b_salt_personal(digest, sizeof digest, message, sizeof message,
                                                     NULL, 0, NULL, personal);
        memcpy(table->rows[index].hash, digest + 6 * (index % 10), 6);
        table->rows[index].indices[0] = index;
    }
}

static void add_if_disjoint(struct table *table, const struct row *a, const struct row *b,
                            size_t leaves)
{
    for (size_t i = 0; i < leaves * leaves; i++)
        if (a->indices[i / leaves] == b->indices[i % leaves])
            return;
    assert_true(table->count < COUNT_OF(table->rows));
    struct row *sum = &table->rows[table->count++];
    for (size_t i = 0; i < sizeof sum->hash; i++)
        sum->hash[i] = a->hash[i] ^ b->hash[i];
    bool in_order = a->indices[0] < b->indices[0];
    memcpy(sum->indices, (in_order ? a : b)->indices, leaves * sizeof(uint32_t));
    memcpy(sum->indices + leaves, (in_order ? b : a)->indices, leaves * sizeof(uint32_t));
}

static const struct table *brute_force(const struct block_pow *pow, const uint8_t *input)
{
    static struct table tables[2];
    make_leaves(&tables[0], pow, input);
    for (unsigned digit = 0; digit < 5; digit++) {
        const struct table *from = &tables[digit % 2];
        struct table *to = &tables[(digit + 1) % 2];
        to->count = 0;
        for (const struct row *a = from->rows; a < from->rows + from->count; a++)
            for (const struct row *b = from->rows; b < a; b++)
                if (a->hash[digit] == b->hash[digit] && (digit < 4 || a->hash[5] == b->hash[5]))
                    add_if_disjoint(to, a, b, (size_t)1 << digit);
    }
    return &tables[1];
}

static void assert_complete(const struct block_pow *pow, struct gpu_batch batch,
                            const struct gpu_results *results)
{
    uint32_t first = block_load32(batch.input + 136);
    size_t total = 0;
    for (uint32_t i = 0; i < batch.count; i++) {
        block_pow_set_nonce(pow, batch.input, first + i);
        const struct table *solutions = brute_force(pow, batch.input);
        for (size_t j = 0; j < solutions->count; j++) {
            uint8_t packed[36];
            block_equihash_pack(pow->algorithm, packed, solutions->rows[j].indices);
            assert_int_equal(times_found(results, first + i, packed, sizeof packed), 1);
        }
        total += solutions->count;
    }
    assert_int_equal(results->count, total);
}

/* The queue is filled with batches of all sizes; the last ends at 2^32. */
static void tiny_solutions_are_those_of_brute_force(void **state)
{
    (void)state;
    struct gpu_settings settings = test_cpu_settings("48,5", "", 3);
    for (size_t i = 0; i < BLOCK_PERS_SIZE; i++)
        settings.pow.pers[i] = (char)('a' + test_random() % 26);
    struct gpu_search *search = test_cpu_open(&settings);
    struct gpu_batch batches[GPU_DEPTH_MAX];
    struct error error;
    unsigned depth = gpu_shape(search).depth;
    for (unsigned i = 0; i < depth; i++) {
        test_random_bytes(batches[i].input, sizeof batches[i].input);
        batches[i].count = 1 + (uint32_t)(test_random() % (TEST_CPU_SANITIZED ? 32 : 128));
        block_store32(batches[i].input + 136, i + 1 < depth ? i << 28 : -batches[i].count);
        assert_true(gpu_submit(search, &error, &batches[i]));
    }
    for (unsigned i = 0; i < depth; i++) {
        struct gpu_results results;
        assert_true(gpu_collect(search, &results, &error));
        assert_complete(&settings.pow, batches[i], &results);
    }
    gpu_close(search);
}

/* Here a solution joins two items that have 32 or more of their key between them. */
static void a_crowded_key_hides_no_solution(void **state)
{
    (void)state;
    struct gpu_settings settings = test_cpu_settings("48,5", "ZcashPoW", 1);
    struct gpu_search *search = test_cpu_open(&settings);
    struct gpu_batch batch = {.count = 1};
    block_pow_set_nonce(&settings.pow, batch.input, 393449);
    struct gpu_results results = test_search(search, &batch);
    assert_int_equal(results.count, 1);
    assert_complete(&settings.pow, batch, &results);
    gpu_close(search);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_instruction_set_finds_every_recorded_solution),
        cmocka_unit_test(threads_share_a_nonce_of_96_5),
        cmocka_unit_test(recorded_200_9_solutions_are_found),
        cmocka_unit_test(threads_share_a_nonce_of_144_5),
        cmocka_unit_test(the_solution_of_a_real_192_7_block_is_found),
        cmocka_unit_test(tiny_solutions_are_those_of_brute_force),
        cmocka_unit_test(a_crowded_key_hides_no_solution),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
