/* Running a search on any device, and the checks that hold for 80-byte headers. */
#pragma once

#include "tests/unit/support.h"

#include "block/bytes.h"
#include "block/pow.h"
#include "gpu/gpu.h"

#include <stdlib.h>

#ifdef __SANITIZE_ADDRESS__
/* PoCL's compiler leaks whenever a kernel is not in its cache yet. */
const char *__lsan_default_suppressions(void)
{
    return "leak:libpocl\nleak:libLLVM\nleak:libclang-cpp\n";
}
#endif

static inline struct gpu_search *test_open(const struct gpu_device *device,
                                           const struct gpu_settings *settings)
{
    struct error error;
    struct gpu_search *search = gpu_open(&error, device, settings);
    if (!search)
        fail_msg("%s: %s", device->id, error.text);
    return search;
}

static inline struct gpu_results test_search(struct gpu_search *search,
                                             const struct gpu_batch *batch)
{
    struct error error;
    struct gpu_results results = {0};
    if (!gpu_submit(search, &error, batch) || !gpu_collect(search, &results, &error))
        fail_msg("%s", error.text);
    return results;
}

static inline struct gpu_batch test_random_batch(uint32_t first, uint32_t count, double probability)
{
    struct gpu_batch batch = {.count = count, .target = block_target_from_probability(probability)};
    test_random_bytes(batch.input, sizeof batch.input);
    block_store32(batch.input + 76, first);
    return batch;
}

/* The results are the nonces that the plain verifier accepts, once each. */
static inline void test_assert_exact(const struct block_pow *pow, const struct gpu_batch *batch,
                                     const struct gpu_results *results)
{
    uint32_t first = block_load32(batch->input + 76);
    uint8_t *times_found = calloc(batch->count, 1);
    assert_non_null(times_found);
    for (size_t i = 0; i < results->count; i++) {
        assert_in_range(results->nonces[i] - first, 0, batch->count - 1);
        times_found[results->nonces[i] - first]++;
    }
    struct gpu_batch copy = *batch;
    for (uint32_t i = 0; i < batch->count; i++) {
        block_pow_set_nonce(pow, copy.input, first + i);
        struct block_pow_hash hash = block_pow_hash(pow, copy.input, NULL);
        assert_int_equal(times_found[i], block_target_met(&batch->target, &hash));
    }
    free(times_found);
}

static inline void test_decrement(struct block_target *target)
{
    for (size_t i = 0; i < sizeof target->bytes; i++)
        if (target->bytes[i]-- != 0)
            return;
}

/* A Myriad-Groestl hash meets itself and misses one less, which pins all of its 256 bits. */
static inline void test_recorded_hashes(struct gpu_search *search, const json_t *fixture)
{
    json_t *vectors = json_object_get(fixture, "vectors"), *vector;
    assert_true(json_array_size(vectors) > 0);
    size_t index;
    json_array_foreach(vectors, index, vector) {
        struct gpu_batch batch = {.count = 1};
        test_hex(batch.input, 80, json_object_get(vector, "header_hex"));
        test_hex(batch.target.bytes, 32, json_object_get(vector, "pow_hash_bytes"));
        assert_int_equal(test_search(search, &batch).count, 1);
        test_decrement(&batch.target);
        assert_int_equal(test_search(search, &batch).count, 0);
    }
}

/* The largest batch, in which every nonce wins. */
static inline void test_full_batch_of_winners(struct gpu_search *search)
{
    struct gpu_batch batch = test_random_batch(1, gpu_shape(search).batch, 1.0);
    struct gpu_results results = test_search(search, &batch);
    assert_int_equal(results.count, batch.count);
    uint64_t sum = 0;
    for (size_t i = 0; i < results.count; i++)
        sum += results.nonces[i];
    assert_int_equal(sum, (uint64_t)batch.count * (batch.count + 1) / 2);
}

/* Keeps the queue full of batches of 9 or `large` nonces, and judges each one's results. */
static inline void test_batches_in_flight(struct gpu_search *search, const struct block_pow *pow,
                                          uint32_t large)
{
    struct gpu_batch batches[GPU_DEPTH_MAX];
    unsigned depth = gpu_shape(search).depth, total = 12;
    struct error error;
    for (unsigned i = 0; i < total + depth; i++) {
        struct gpu_batch *batch = &batches[i % depth];
        if (i >= depth) {
            struct gpu_results results;
            assert_true(gpu_collect(search, &results, &error));
            test_assert_exact(pow, batch, &results);
        }
        if (i < total) {
            *batch = test_random_batch(i << 20, test_random() % 2 ? 9 : large, 0.5);
            assert_true(gpu_submit(search, &error, batch));
        }
    }
}
