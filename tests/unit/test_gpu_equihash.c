/* Equihash on every CUDA and OpenCL device present, against complete solution sets, a real block
 * and the CPU's solver. A GPU runs every case in every geometry; PoCL, a sample of the large ones.
 */
#include "tests/unit/search_support.h"

#include "block/equihash.h"
#include "gpu/backend.h"

#include <string.h>
#include <sys/param.h>

enum {
    NONCE_OFFSET = 136,
    MIB = 1 << 20,
};

struct bench {
    struct gpu_device device;
    unsigned shared_kib;
    bool is_gpu;
};

struct recall {
    size_t known, found;
};

static struct bench benches[GPU_DEVICES_MAX];
static size_t bench_count;

static int list_benches(void **state)
{
    (void)state;
    static struct gpu_inventory inventory;
    gpu_list(&inventory);
    for (; bench_count + 1 < inventory.count; bench_count++) {
        struct error error;
        const struct gpu_device *device = &inventory.devices[bench_count];
        struct gpu_context *context = gpu_context_open(&error, device, 1);
        assert_non_null(context);
        benches[bench_count] =
            (struct bench){*device, (unsigned)(context->shared_bytes / 1024), context->is_gpu};
        gpu_context_close(context);
    }
    return 0;
}

/* A test's state is the check to run on each device. */
struct check {
    void (*run)(const struct bench *bench);
};

static void on_each_device(void **state)
{
    const struct check *check = *state;
    if (bench_count == 0)
        skip();
    for (size_t i = 0; i < bench_count; i++)
        check->run(&benches[i]);
}

static struct gpu_settings settings_for(const char *algorithm, const char *pers)
{
    struct gpu_settings settings = {.pow.algorithm = block_algorithm_find(algorithm)};
    memcpy(settings.pow.pers, pers, BLOCK_PERS_SIZE);
    return settings;
}

static size_t times_among(const struct gpu_finds *finds, const struct block_pow *pow,
                          uint32_t nonce, const uint8_t *solution)
{
    size_t size = pow->algorithm->solution_size, times = 0;
    for (size_t i = 0; i < finds->count; i++)
        times += finds->nonces[i] == nonce && !memcmp(finds->solutions + i * size, solution, size);
    return times;
}

/* Every find is valid, for a nonce of the batch, and reported once. */
static void assert_sound(const struct block_pow *pow, struct gpu_batch batch,
                         const struct gpu_finds *finds)
{
    uint32_t first = block_load32(batch.input + NONCE_OFFSET);
    for (size_t i = 0; i < finds->count; i++) {
        const uint8_t *solution = finds->solutions + i * pow->algorithm->solution_size;
        assert_in_range(finds->nonces[i] - first, 0, batch.count - 1);
        block_pow_set_nonce(pow, batch.input, finds->nonces[i]);
        assert_int_equal(block_equihash_verify(pow, batch.input, sizeof batch.input, solution),
                         BLOCK_EQUIHASH_VALID);
        assert_int_equal(times_among(finds, pow, finds->nonces[i], solution), 1);
    }
}

static void assert_recall(struct recall recall)
{
    print_message("found %zu of %zu\n", recall.found, recall.known);
    assert_true(recall.known > 0);
    assert_true(100 * recall.found >= 98 * recall.known);
}

/* Solves a recorded input in the last of `lanes` lanes. It has one solution or a list of them. */
static void solve_recorded(struct recall *recall, struct gpu_search *search,
                           const struct block_pow *pow, const json_t *recorded, uint32_t lanes)
{
    struct gpu_batch batch = {.count = lanes};
    test_hex(batch.input, sizeof batch.input, json_object_get(recorded, "equihash_input"));
    uint32_t nonce = block_load32(batch.input + NONCE_OFFSET);
    block_pow_set_nonce(pow, batch.input, nonce - (lanes - 1));
    struct gpu_finds finds = test_search(search, &batch);
    assert_sound(pow, batch, &finds);

    json_t *list = json_object_get(recorded, "solutions");
    for (size_t i = 0; i < (list ? json_array_size(list) : 1); i++) {
        uint8_t solution[BLOCK_SOLUTION_MAX];
        test_hex(solution, sizeof solution,
                 list ? json_array_get(list, i) : json_object_get(recorded, "solution"));
        recall->known++;
        recall->found += times_among(&finds, pow, nonce, solution);
    }
}

/* The fixture is one recorded input or has a list of them. */
static void solve_fixture(const struct bench *bench, const struct gpu_settings *settings,
                          const json_t *fixture, size_t sample)
{
    print_message("%s, %s, %u KiB: ", bench->device.id, settings->pow.algorithm->name,
                  settings->shared_kib);
    struct gpu_search *search = test_open(&bench->device, settings);
    json_t *cases = json_object_get(fixture, "cases");
    size_t count = cases ? json_array_size(cases) : 1;
    uint32_t lanes = bench->is_gpu ? gpu_shape(search).batch : MIN(2, gpu_shape(search).batch);
    struct recall recall = {0};
    for (size_t i = 0; i < count && (bench->is_gpu || i < sample); i++)
        solve_recorded(&recall, search, &settings->pow, cases ? json_array_get(cases, i) : fixture,
                       1 + (uint32_t)i % lanes);
    gpu_close(search);
    assert_recall(recall);
}

/* A device that is no GPU solves the first `sample` cases, in the geometry `sample_kib`. */
static void check_fixture(const struct bench *bench, struct gpu_settings settings, const char *name,
                          unsigned sample_kib, size_t sample)
{
    json_t *fixture = test_fixture(name);
    for (const struct gpu_image *image = gpu_images; image < gpu_images + gpu_image_count;
         image++) {
        settings.shared_kib = image->shared_kib;
        if (strcmp(image->name, settings.pow.algorithm->name) == 0 &&
            image->shared_kib <= bench->shared_kib &&
            (bench->is_gpu || image->shared_kib == sample_kib))
            solve_fixture(bench, &settings, fixture, sample);
    }
    json_decref(fixture);
}

static void finds_recorded_small_solutions(const struct bench *bench)
{
    check_fixture(bench, settings_for("48,5", "ZcashPoW"), "equihash/recall-48-5-ZcashPoW.json", 32,
                  SIZE_MAX);
    check_fixture(bench, settings_for("96,5", "BgoldPoW"), "equihash/recall-96-5-BgoldPoW.json", 32,
                  SIZE_MAX);
}

static void finds_recorded_200_9_solutions(const struct bench *bench)
{
    check_fixture(bench, settings_for("200,9", "ZcashPoW"), "equihash/recall-200-9-ZcashPoW.json",
                  99, 4);
}

static void finds_recorded_144_5_solutions(const struct bench *bench)
{
    check_fixture(bench, settings_for("144,5", "BgoldPoW"), "equihash/recall-144-5-BgoldPoW.json",
                  48, 1);
}

static void finds_a_real_192_7_solution(const struct bench *bench)
{
    check_fixture(bench, settings_for("192,7", "ZERO_PoW"),
                  "equihash/block-zero-mainnet-800000.json", 227, 1);
}

static void compare_with_cpu(struct recall *recall, struct gpu_search *cpu,
                             const struct block_pow *pow, const struct gpu_batch *batch,
                             const struct gpu_finds *finds)
{
    assert_sound(pow, *batch, finds);
    struct gpu_batch one = *batch;
    one.count = 1;
    for (uint32_t lane = 0; lane < batch->count; lane++) {
        uint32_t nonce = block_load32(batch->input + NONCE_OFFSET) + lane;
        block_pow_set_nonce(pow, one.input, nonce);
        struct gpu_finds all = test_search(cpu, &one);
        recall->known += all.count;
        for (size_t i = 0; i < all.count; i++)
            recall->found +=
                times_among(finds, pow, nonce, all.solutions + i * pow->algorithm->solution_size);
    }
}

/* Keeps the queue full of random batches of every size, every other one ending at 2^32. */
static void check_random_batches(const struct bench *bench, const struct gpu_settings *settings)
{
    const unsigned total = 200;
    struct gpu_device host = gpu_cpu();
    struct gpu_search *cpu = test_open(&host, &(struct gpu_settings){.pow = settings->pow});
    struct gpu_search *search = test_open(&bench->device, settings);
    struct gpu_shape shape = gpu_shape(search);
    struct gpu_batch batches[GPU_DEPTH_MAX];
    struct recall recall = {0};
    struct error error;
    for (unsigned i = 0; i < total + shape.depth; i++) {
        struct gpu_batch *batch = &batches[i % shape.depth];
        struct gpu_finds finds;
        if (i >= shape.depth) {
            assert_true(gpu_collect(search, &finds, &error));
            compare_with_cpu(&recall, cpu, &settings->pow, batch, &finds);
        }
        if (i < total) {
            batch->count = 1 + i % shape.batch;
            test_random_bytes(batch->input, sizeof batch->input);
            block_pow_set_nonce(&settings->pow, batch->input, i % 2 ? -batch->count : i << 20);
            assert_true(gpu_submit(search, &error, batch));
        }
    }
    gpu_close(search);
    gpu_close(cpu);
    assert_recall(recall);
}

static void agrees_with_the_cpu_on_batches_in_flight(const struct bench *bench)
{
    char pers[BLOCK_PERS_SIZE];
    for (size_t i = 0; i < sizeof pers; i++)
        pers[i] = (char)('a' + test_random() % 26);
    struct gpu_settings settings = settings_for("48,5", pers);
    check_random_batches(bench, &settings);
}

static struct gpu_shape shape_within(const struct bench *bench, struct gpu_settings settings,
                                     uint64_t max_memory)
{
    settings.max_memory = max_memory;
    struct gpu_search *search = test_open(&bench->device, &settings);
    struct gpu_batch batch = {.count = gpu_shape(search).batch};
    struct gpu_finds finds = test_search(search, &batch);
    assert_sound(&settings.pow, batch, &finds);
    struct gpu_shape shape = gpu_shape(search);
    gpu_close(search);
    assert_in_range(shape.memory_bytes, 1, max_memory);
    return shape;
}

static void keeps_to_a_memory_cap_or_names_the_size_needed(const struct bench *bench)
{
    struct gpu_settings settings = settings_for("96,5", "ZcashPoW");
    struct error error;
    settings.max_memory = MIB;
    assert_null(gpu_open(&error, &bench->device, &settings));
    const char *needs = strstr(error.text, "needs ");
    assert_non_null(needs);
    uint64_t needed = strtoull(needs + strlen("needs "), NULL, 10) * MIB;

    settings.max_memory = needed - MIB;
    assert_null(gpu_open(&error, &bench->device, &settings));
    struct gpu_shape least = shape_within(bench, settings, needed);
    struct gpu_shape more = shape_within(bench, settings, 6 * needed);
    assert_int_equal(least.batch, 1);
    assert_true(more.batch > least.batch && more.depth > least.depth);
}

#define DEVICE_TEST(check_function)                                                                \
    {                                                                                              \
        .name = #check_function, .test_func = on_each_device,                                      \
        .initial_state = &(struct check){check_function},                                          \
    }

int main(void)
{
    const struct CMUnitTest tests[] = {
        DEVICE_TEST(finds_recorded_small_solutions),
        DEVICE_TEST(agrees_with_the_cpu_on_batches_in_flight),
        DEVICE_TEST(keeps_to_a_memory_cap_or_names_the_size_needed),
        DEVICE_TEST(finds_recorded_200_9_solutions),
        DEVICE_TEST(finds_recorded_144_5_solutions),
        DEVICE_TEST(finds_a_real_192_7_solution),
    };
    return cmocka_run_group_tests(tests, list_benches, NULL);
}
