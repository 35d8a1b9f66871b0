/* The core of gpu/: the device list, the guards of a search, the back ends and the program cache.
 */
#include "tests/unit/home_support.h"
#include "tests/unit/search_support.h"

#include "gpu/backend.h"
#include "gpu/cache.h"

#include <glob.h>

static struct gpu_inventory inventory;

static int list_devices(void **state)
{
    (void)state;
    gpu_list(&inventory);
    return 0;
}

static void each_api_device(void (*check)(const struct gpu_device *device))
{
    if (inventory.count == 1)
        skip();
    for (size_t i = 0; i + 1 < inventory.count; i++)
        check(&inventory.devices[i]);
}

static struct gpu_settings settings_for(const char *algorithm)
{
    return (struct gpu_settings){.pow.algorithm = block_algorithm_find(algorithm)};
}

static struct gpu_context *open_context(const struct gpu_device *device)
{
    struct error error;
    struct gpu_context *context = gpu_context_open(&error, device, 2, NULL);
    assert_non_null(context);
    return context;
}

static size_t defaults_at(const char *pci)
{
    size_t count = 0;
    for (size_t i = 0; i < inventory.count; i++)
        count += inventory.devices[i].is_default && strcmp(inventory.devices[i].pci, pci) == 0;
    return count;
}

static void each_gpu_is_a_default_once_and_the_cpu_only_without_one(void **state)
{
    (void)state;
    bool has_gpu = false, has_api[2] = {false, false};
    for (size_t i = 0; i + 1 < inventory.count; i++) {
        const struct gpu_device *device = &inventory.devices[i];
        struct gpu_context *context = open_context(device);
        if (!context->is_gpu)
            assert_false(device->is_default);
        else if (device->pci[0] && !device->is_integrated)
            assert_int_equal(defaults_at(device->pci), 1);
        has_gpu |= context->is_gpu;
        has_api[device->api] = true;
        gpu_context_close(context);
    }
    const struct gpu_device *last = &inventory.devices[inventory.count - 1];
    assert_string_equal(last->id, "cpu");
    assert_int_equal(last->is_default, !has_gpu);
    assert_int_equal(inventory.no_cuda.text[0] == '\0', has_api[GPU_CUDA]);
    assert_int_equal(inventory.no_opencl.text[0] == '\0', has_api[GPU_OPENCL]);
}

static void a_search_refuses_calls_outside_its_contract(void **state)
{
    (void)state;
    struct gpu_device cpu = gpu_cpu();
    struct gpu_settings settings = settings_for("myr-gr");
    struct gpu_search *search = test_open(&cpu, &settings);
    struct gpu_shape shape = gpu_shape(search);
    struct error error;
    struct gpu_results results;
    assert_false(gpu_collect(search, &results, &error));

    const struct gpu_batch bad[] = {test_random_batch(0, 0, 0),
                                    test_random_batch(0, shape.batch + 1, 0),
                                    test_random_batch(UINT32_MAX, 2, 0)};
    for (size_t i = 0; i < COUNT_OF(bad); i++)
        assert_false(gpu_submit(search, &error, &bad[i]));
    struct gpu_batch good = test_random_batch(UINT32_MAX, 1, 0);
    char tags[GPU_DEPTH_MAX];
    for (unsigned i = 0; i < shape.depth; i++) {
        good.tag = &tags[i];
        assert_true(gpu_submit(search, &error, &good));
    }
    assert_false(gpu_submit(search, &error, &good));
    assert_ptr_equal(gpu_collect(search, &results, &error)->tag, &tags[0]);
    assert_int_equal(gpu_in_flight(search), shape.depth - 1);
    gpu_close(search);
}

static void refuse(const struct gpu_device *device, struct gpu_settings settings, const char *cause)
{
    struct error error;
    assert_null(gpu_open(&error, device, &settings));
    assert_holds(error.text, cause);
}

static void check_refusals(const struct gpu_device *device)
{
    const struct block_pow pow = settings_for("myr-gr").pow;
    refuse(device, settings_for("scrypt"), "only on the CPU");
    refuse(device, (struct gpu_settings){.pow = pow, .max_memory = 1 << 20}, "needs 28 MiB");
    refuse(device, (struct gpu_settings){.pow = pow, .shared_kib = 16}, "more than 16 KiB");
    refuse(device, (struct gpu_settings){.pow = pow, .shared_kib = 1 << 20}, "not 1048576");
    struct gpu_device absent = *device;
    absent.index = 999;
    refuse(&absent, settings_for("myr-gr"), "device");
}

static void opening_names_what_the_device_lacks(void **state)
{
    (void)state;
    each_api_device(check_refusals);
}

static void check_copies(const struct gpu_device *device)
{
    struct gpu_context *context = open_context(device);
    const struct gpu_backend *backend = context->backend;
    struct gpu_buffer buffer = backend->allocate(context, 20);
    uint32_t *in = backend->staging(context, 16), *out = backend->staging(context, 16);
    test_random_bytes(in, 16);
    backend->upload(context, 1, buffer, 4, in, 16);
    backend->fill(context, 1, buffer, 8, 8, 7);
    backend->download(context, 1, out, buffer, 4, 16);
    struct error error;
    assert_true(backend->mark(context, &error, 1, 5) && backend->wait(context, &error, 5));
    const uint32_t expected[] = {in[0], 7, 7, in[3]};
    assert_memory_equal(out, expected, sizeof expected);
    gpu_context_close(context);
}

static void copies_and_fills_keep_their_order_and_offsets(void **state)
{
    (void)state;
    each_api_device(check_copies);
}

static void check_failure(const struct gpu_device *device)
{
    static const struct gpu_image broken = {"broken", 32, "no_such_type x;", "", "not a fatbin"};
    struct gpu_context *context = open_context(device);
    gpu_context_load(context, &broken, "");
    assert_null(context->backend->kernel(context, "any", 1, 0).handle);
    assert_null(context->backend->staging(context, 4));
    struct error error;
    assert_false(context->backend->mark(context, &error, 0, 0));
    assert_false(context->backend->wait(context, &error, 0));
    assert_holds(error.text, device->api == GPU_CUDA ? "cuModuleLoadData" : "no_such_type");
    assert_lacks(error.text, "\n");
    gpu_context_close(context);
    check_copies(device);
}

static void the_first_failure_is_kept_and_the_device_opens_again(void **state)
{
    (void)state;
    each_api_device(check_failure);
}

static const char *folder;

static bool is_cached(const struct gpu_cache_key *key, const char *text)
{
    size_t size = 0;
    uint8_t *bytes = gpu_cache_read(&size, folder, key);
    if (!bytes)
        return false;
    assert_int_equal(size, strlen(text));
    assert_memory_equal(bytes, text, size);
    free(bytes);
    return true;
}

static void cache(const struct gpu_cache_key *key, const char *text)
{
    gpu_cache_write(folder, key, (const uint8_t *)text, strlen(text));
}

static void the_cache_gives_back_only_whole_entries_of_the_same_key(void **state)
{
    (void)state;
    struct gpu_cache_key key = gpu_cache_key((const char *[]){"ab", "c"}, 2);
    assert_int_equal(mkdir(folder = "cache", 0700), 0);
    struct gpu_cache_key other = gpu_cache_key((const char *[]){"a", "bc"}, 2);
    assert_false(is_cached(&key, "program"));
    cache(&key, "program");
    assert_true(is_cached(&key, "program"));
    assert_false(is_cached(&other, "program"));

    glob_t files;
    assert_int_equal(glob("cache/*", 0, NULL, &files), 0);
    assert_int_equal(files.gl_pathc, 1);
    struct stat status;
    assert_int_equal(stat(files.gl_pathv[0], &status), 0);
    for (off_t size = status.st_size - 1; size >= 0; size--) {
        assert_int_equal(truncate(files.gl_pathv[0], size), 0);
        assert_false(is_cached(&key, "program"));
    }
    globfree(&files);
    cache(&key, "mended");
    assert_true(is_cached(&key, "mended"));
}

static void a_cache_that_cannot_be_written_stays_empty(void **state)
{
    (void)state;
    struct gpu_cache_key key = gpu_cache_key((const char *[]){"a"}, 1);
    home_write("file", "");
    const char *const unwritable[] = {"file", "absent", NULL};
    for (size_t i = 0; i < COUNT_OF(unwritable); i++) {
        folder = unwritable[i];
        cache(&key, "program");
        assert_false(is_cached(&key, "program"));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_gpu_is_a_default_once_and_the_cpu_only_without_one),
        cmocka_unit_test(a_search_refuses_calls_outside_its_contract),
        cmocka_unit_test(opening_names_what_the_device_lacks),
        cmocka_unit_test(copies_and_fills_keep_their_order_and_offsets),
        cmocka_unit_test(the_first_failure_is_kept_and_the_device_opens_again),
        HOME_TEST(the_cache_gives_back_only_whole_entries_of_the_same_key),
        HOME_TEST(a_cache_that_cannot_be_written_stays_empty),
    };
    return cmocka_run_group_tests(tests, list_devices, NULL);
}
