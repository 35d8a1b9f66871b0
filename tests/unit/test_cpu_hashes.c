/* Myriad-Groestl and scrypt on the CPU, against a real node's hashes and the plain verifier. */
#include "tests/unit/cpu_support.h"

static void check_range(const char *algorithm, uint32_t first, uint32_t count, double probability)
{
    struct gpu_settings settings = test_cpu_settings(algorithm, "", 3);
    struct gpu_search *search = test_cpu_open(&settings);
    struct gpu_batch batch = test_random_batch(first, count, probability);
    struct gpu_results results = test_search(search, &batch);
    test_assert_exact(&settings.pow, &batch, &results);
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

static void check_recorded_hashes(void)
{
    json_t *fixture = test_fixture("myriad/pow-vectors.json");
    struct gpu_settings settings = test_cpu_settings("myr-gr", "", 1);
    struct gpu_search *search = test_cpu_open(&settings);
    test_recorded_hashes(search, fixture);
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
    test_full_batch_of_winners(search);
    gpu_close(search);
}

/* Small batches run on the caller's thread and large ones on the pool's; they must not mix up. */
static void batches_in_flight_keep_their_own_results(void **state)
{
    (void)state;
    struct gpu_settings settings = test_cpu_settings("myr-gr", "", 4);
    struct gpu_search *search = test_cpu_open(&settings);
    test_batches_in_flight(search, &settings.pow, 600);
    gpu_close(search);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(myr_gr_finds_exactly_the_winners),
        cmocka_unit_test(myr_gr_gives_the_hashes_of_a_real_node),
        cmocka_unit_test(scrypt_finds_exactly_the_winners),
        cmocka_unit_test(a_full_batch_of_winners_loses_none),
        cmocka_unit_test(batches_in_flight_keep_their_own_results),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
