/* Myriad-Groestl and scrypt on the CPU, against a real node's hashes and the plain verifier. */
#include "tests/unit/cpu_support.h"

#include "block/bytes.h"
#include "block/pow.h"

#include <stdlib.h>
#include <string.h>

static struct gpu_batch random_batch(uint32_t first, uint32_t count, double probability)
{
    struct gpu_batch batch = {.count = count, .target = block_target_from_probability(probability)};
    test_random_bytes(batch.input, sizeof batch.input);
    block_store32(batch.input + 76, first);
    return batch;
}

static void assert_exact(const struct block_pow *pow, const struct gpu_batch *batch,
                         const struct gpu_finds *finds)
{
    uint32_t first = block_load32(batch->input + 76);
    uint8_t *times_found = calloc(batch->count, 1);
    assert_non_null(times_found);
    for (size_t i = 0; i < finds->count; i++) {
        assert_in_range(finds->nonces[i] - first, 0, batch->count - 1);
        times_found[finds->nonces[i] - first]++;
    }
    struct gpu_batch copy = *batch;
    for (uint32_t i = 0; i < batch->count; i++) {
        block_pow_set_nonce(pow, copy.input, first + i);
        struct block_pow_hash hash = block_pow_hash(pow, copy.input, NULL);
        assert_int_equal(times_found[i], block_target_met(&batch->target, &hash));
    }
    free(times_found);
}

static void check_range(const char *algorithm, uint32_t first, uint32_t count, double probability)
{
    struct gpu_settings settings = test_cpu_settings(algorithm, "", 3);
    struct gpu_search *search = test_cpu_open(&settings);
    struct gpu_batch batch = random_batch(first, count, probability);
    struct gpu_finds finds = test_cpu_search(search, &batch);
    assert_exact(&settings.pow, &batch, &finds);
    gpu_close(search);
}

static void check_myr_gr_ranges(void)
{
    check_range("myr-gr", 0, 1, 1.0);
    check_range("myr-gr", UINT32_MAX, 1, 1.0);
    check_range("myr-gr", UINT32_MAX - 76, 77, 0.5);
    check_range("myr-gr", UINT32_MAX - 2200, 2201, 0.5);
    check_range("myr-gr", 0x00ffffe1, 130, 0.5);
    check_range("myr-gr", 7, 600, 0.0);
    for (unsigned i = 0; i < 6; i++)
        check_range("myr-gr", (uint32_t)test_random() / 2, 1 + (uint32_t)(test_random() % 700),
                    0.5);
}

static void myr_gr_finds_exactly_the_winners(void **state)
{
    (void)state;
    test_cpu_each_isa(check_myr_gr_ranges);
}

static void decrement(struct block_target *target)
{
    for (size_t i = 0; i < sizeof target->bytes; i++)
        if (target->bytes[i]-- != 0)
            return;
}

/* A hash meets itself and misses one less, which pins all of its 256 bits. */
static void check_recorded_hashes(void)
{
    json_t *fixture = test_fixture("myriad/pow-vectors.json"), *vector;
    struct gpu_settings settings = test_cpu_settings("myr-gr", "", 1);
    struct gpu_search *search = test_cpu_open(&settings);
    json_t *vectors = json_object_get(fixture, "vectors");
    assert_true(json_array_size(vectors) > 0);
    size_t index;
    json_array_foreach(vectors, index, vector) {
        struct gpu_batch batch = {.count = 1};
        test_hex(batch.input, 80, json_object_get(vector, "header_hex"));
        test_hex(batch.target.bytes, 32, json_object_get(vector, "pow_hash_bytes"));
        assert_int_equal(test_cpu_search(search, &batch).count, 1);
        decrement(&batch.target);
        assert_int_equal(test_cpu_search(search, &batch).count, 0);
    }
    gpu_close(search);
    json_decref(fixture);
}

static void myr_gr_gives_the_hashes_of_a_real_node(void **state)
{
    (void)state;
    test_cpu_each_isa(check_recorded_hashes);
}

static void scrypt_finds_exactly_the_winners(void **state)
{
    (void)state;
    check_range("scrypt", 5, 1, 1.0);
    check_range("scrypt", UINT32_MAX - 22, 23, 0.5);
}

static void a_full_batch_of_winners_loses_none(void **state)
{
    (void)state;
    struct gpu_settings settings = test_cpu_settings("myr-gr", "", 2);
    struct gpu_search *search = test_cpu_open(&settings);
    struct gpu_batch batch = random_batch(1, gpu_shape(search).batch, 1.0);
    struct gpu_finds finds = test_cpu_search(search, &batch);
    assert_int_equal(finds.count, batch.count);
    uint64_t sum = 0;
    for (size_t i = 0; i < finds.count; i++)
        sum += finds.nonces[i];
    assert_int_equal(sum, (uint64_t)batch.count * (batch.count + 1) / 2);
    gpu_close(search);
}

/* Small batches run on the caller's thread and large ones on the pool's; they must not mix up. */
static void batches_in_flight_keep_their_own_finds(void **state)
{
    (void)state;
    struct gpu_settings settings = test_cpu_settings("myr-gr", "", 4);
    struct gpu_search *search = test_cpu_open(&settings);
    struct gpu_batch batches[GPU_DEPTH_MAX];
    unsigned depth = gpu_shape(search).depth, total = 12;
    struct error error;
    for (unsigned i = 0; i < total + depth; i++) {
        struct gpu_batch *batch = &batches[i % depth];
        if (i >= depth) {
            struct gpu_finds finds;
            assert_true(gpu_collect(search, &finds, &error));
            assert_exact(&settings.pow, batch, &finds);
        }
        if (i < total) {
            *batch = random_batch(i << 20, test_random() % 2 ? 9 : 600, 0.5);
            assert_true(gpu_submit(search, &error, batch));
        }
    }
    gpu_close(search);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(myr_gr_finds_exactly_the_winners),
        cmocka_unit_test(myr_gr_gives_the_hashes_of_a_real_node),
        cmocka_unit_test(scrypt_finds_exactly_the_winners),
        cmocka_unit_test(a_full_batch_of_winners_loses_none),
        cmocka_unit_test(batches_in_flight_keep_their_own_finds),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
