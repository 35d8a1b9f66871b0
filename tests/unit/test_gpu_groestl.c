/* Myriad-Groestl on every CUDA and OpenCL device present, in every geometry that the device has
 * room for, against a real node's hashes and the plain verifier. */
#include "tests/unit/search_support.h"

#include "gpu/backend.h"

#include <string.h>
#include <sys/param.h>

static struct block_pow myr_gr;
static struct gpu_search *searches[GPU_DEVICES_MAX * 4];
static size_t search_count;

static void open_geometries(const struct gpu_device *device)
{
    struct error error;
    struct gpu_context *context = gpu_context_open(&error, device, 1, NULL);
    assert_non_null(context);
    size_t device_kib = context->shared_bytes / 1024;
    gpu_context_close(context);

    for (size_t i = 0; i < gpu_image_count; i++) {
        const struct gpu_image *image = &gpu_images[i];
        if (strcmp(image->name, "groestl") != 0 || image->shared_kib > device_kib)
            continue;
        print_message("%s, %s: %u KiB\n", device->id, device->name, image->shared_kib);
        struct gpu_settings settings = {.pow = myr_gr, .shared_kib = image->shared_kib};
        searches[search_count++] = test_open(device, &settings);
    }
}

/* One thread then has all the searches open at once, as the interface allows. */
static int open_all(void **state)
{
    (void)state;
    static struct gpu_inventory inventory;
    gpu_list(&inventory);
    myr_gr.algorithm = block_algorithm_find("myr-gr");
    for (size_t i = 0; i + 1 < inventory.count; i++)
        open_geometries(&inventory.devices[i]);
    return 0;
}

static int close_all(void **state)
{
    (void)state;
    while (search_count)
        gpu_close(searches[--search_count]);
    return 0;
}

static void each_search(void (*check)(struct gpu_search *search))
{
    if (search_count == 0)
        skip();
    for (size_t i = 0; i < search_count; i++)
        check(searches[i]);
}

static void check_recorded_hashes(struct gpu_search *search)
{
    json_t *fixture = test_fixture("myriad/pow-vectors.json");
    test_recorded_hashes(search, fixture);
    json_decref(fixture);
}

static void gives_the_hashes_of_a_real_node(void **state)
{
    (void)state;
    each_search(check_recorded_hashes);
}

static void check_range(struct gpu_search *search, uint32_t first, uint32_t count,
                        double probability)
{
    struct gpu_batch batch = test_random_batch(first, count, probability);
    struct gpu_results results = test_search(search, &batch);
    test_assert_exact(&myr_gr, &batch, &results);
}

static void check_ranges(struct gpu_search *search)
{
    uint32_t large = MIN(gpu_shape(search).batch, 3000);
    check_range(search, 0, 1, 1.0);
    check_range(search, UINT32_MAX, 1, 1.0);
    check_range(search, UINT32_MAX - 76, 77, 0.5);
    check_range(search, UINT32_MAX - large + 1, large, 0.5);
    check_range(search, 0x00ffffe1, 130, 0.5); /* every byte of the nonce changes */
    check_range(search, 7, large, 0.0);
    for (uint32_t count = 254; count <= 257; count++) /* the list of results overflows */
        check_range(search, 255, MIN(count, large), 1.0);
    for (unsigned i = 0; i < 6; i++)
        check_range(search, (uint32_t)test_random() / 2, 1 + (uint32_t)(test_random() % large),
                    0.5);
}

static void finds_exactly_the_winners(void **state)
{
    (void)state;
    each_search(check_ranges);
}

static void a_full_batch_of_winners_loses_none(void **state)
{
    (void)state;
    each_search(test_full_batch_of_winners);
}

/* A GPU's whole batch is too much to hash again. So its results are verified, and counted against
 * the results of the same range in pieces, which fall on other threads and seeds. */
static void check_whole_batch(struct gpu_search *search)
{
    const uint32_t count = gpu_shape(search).batch, first = UINT32_MAX - count + 1;
    struct gpu_batch batch = test_random_batch(first, count, MIN(0.5, 1000.0 / count));
    struct gpu_results results = test_search(search, &batch);
    size_t whole = results.count, in_pieces = 0;
    struct gpu_batch piece = batch;
    for (size_t i = 0; i < results.count; i++) {
        struct error error;
        block_pow_set_nonce(&myr_gr, piece.input, results.nonces[i]);
        assert_true(block_pow_check(&myr_gr, &error, piece.input, NULL, &batch.target));
    }
    for (uint32_t done = 0; done < count; done += piece.count) {
        block_pow_set_nonce(&myr_gr, piece.input, first + done);
        piece.count = MIN(count / 7 + 1, count - done);
        in_pieces += test_search(search, &piece).count;
    }
    assert_int_equal(whole, in_pieces);
    assert_true(whole > 0);
}

static void a_whole_batch_finds_what_its_pieces_find(void **state)
{
    (void)state;
    each_search(check_whole_batch);
}

static void check_batches_in_flight(struct gpu_search *search)
{
    test_batches_in_flight(search, &myr_gr, MIN(gpu_shape(search).batch, 1100));
}

static void batches_in_flight_keep_their_own_results(void **state)
{
    (void)state;
    each_search(check_batches_in_flight);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(gives_the_hashes_of_a_real_node),
        cmocka_unit_test(finds_exactly_the_winners),
        cmocka_unit_test(a_full_batch_of_winners_loses_none),
        cmocka_unit_test(a_whole_batch_finds_what_its_pieces_find),
        cmocka_unit_test(batches_in_flight_keep_their_own_results),
    };
    return cmocka_run_group_tests(tests, open_all, close_all);
}
