/* Equihash on every CUDA and OpenCL device present, against complete solution sets, a real block
 * and the CPU's solver. A GPU runs every case in every geometry; PoCL, a sample of the large ones.
 */
#include "tests/unit/search_support.h"

#include "block/equihash.h"
#include "gpu/cache.h"
#include "gpu/equihash.h"

#include <dirent.h>
#include <sodium.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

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
        struct gpu_context *context = gpu_context_open(&error, device, 1, NULL);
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

static size_t times_among(const struct gpu_results *results, const struct block_pow *pow,
                          uint32_t nonce, const uint8_t *solution)
{
    size_t size = pow->algorithm->solution_size, times = 0;
    for (size_t i = 0; i < results->count; i++)
        times +=
            results->nonces[i] == nonce && !memcmp(results->solutions + i * size, solution, size);
    return times;
}

/* Every result is valid, for a nonce of the batch, and reported once. */
static void assert_sound(const struct block_pow *pow, struct gpu_batch batch,
                         const struct gpu_results *results)
{
    uint32_t first = block_load32(batch.input + NONCE_OFFSET);
    for (size_t i = 0; i < results->count; i++) {
        const uint8_t *solution = results->solutions + i * pow->algorithm->solution_size;
        assert_in_range(results->nonces[i] - first, 0, batch.count - 1);
        block_pow_set_nonce(pow, batch.input, results->nonces[i]);
        assert_int_equal(block_equihash_verify(pow, batch.input, sizeof batch.input, solution),
                         BLOCK_EQUIHASH_VALID);
        assert_int_equal(times_among(results, pow, results->nonces[i], solution), 1);
    }
}

static void assert_recall(struct recall recall)
{
    print_message("found %zu of %zu\n", recall.found, recall.known);
    assert_true(recall.known > 0);
    assert_true(100 * recall.found >= 98 * recall.known);
}

/* Solves a recorded input in the last of `lanes` lanes. It has one solution or a list of them. If
 * `overlaps`, it is hashed during the joins of another batch. */
static void solve_recorded(struct recall *recall, struct gpu_search *search,
                           const struct block_pow *pow, const json_t *recorded, uint32_t lanes,
                           bool overlaps)
{
    struct gpu_batch batch = {.count = lanes};
    test_hex(batch.input, sizeof batch.input, json_object_get(recorded, "equihash_input"));
    uint32_t nonce = block_load32(batch.input + NONCE_OFFSET);
    block_pow_set_nonce(pow, batch.input, nonce - (lanes - 1));
    struct error error;
    struct gpu_results results;
    assert_true(!overlaps || gpu_submit(search, &error, &(struct gpu_batch){.count = 1}));
    assert_true(gpu_submit(search, &error, &batch));
    while (gpu_in_flight(search))
        assert_non_null(gpu_collect(search, &results, &error));
    assert_sound(pow, batch, &results);

    json_t *list = json_object_get(recorded, "solutions");
    for (size_t i = 0; i < (list ? json_array_size(list) : 1); i++) {
        uint8_t solution[BLOCK_SOLUTION_MAX];
        test_hex(solution, sizeof solution,
                 list ? json_array_get(list, i) : json_object_get(recorded, "solution"));
        recall->known++;
        recall->found += times_among(&results, pow, nonce, solution);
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
                       1 + (uint32_t)i % lanes, i % 2 || (count == 1 && bench->is_gpu));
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
                  32, 1);
}

static void finds_a_real_192_7_solution(const struct bench *bench)
{
    check_fixture(bench, settings_for("192,7", "ZERO_PoW"),
                  "equihash/block-zero-mainnet-800000.json", 64, 1);
}

static void compare_with_cpu(struct recall *recall, struct gpu_search *cpu,
                             const struct block_pow *pow, const struct gpu_batch *batch,
                             const struct gpu_results *results)
{
    assert_sound(pow, *batch, results);
    struct gpu_batch one = *batch;
    one.count = 1;
    for (uint32_t lane = 0; lane < batch->count; lane++) {
        uint32_t nonce = block_load32(batch->input + NONCE_OFFSET) + lane;
        block_pow_set_nonce(pow, one.input, nonce);
        struct gpu_results all = test_search(cpu, &one);
        recall->known += all.count;
        for (size_t i = 0; i < all.count; i++)
            recall->found +=
                times_among(results, pow, nonce, all.solutions + i * pow->algorithm->solution_size);
    }
}

static struct gpu_search *open_variant(const struct bench *bench,
                                       const struct gpu_settings *settings, const char *variant)
{
    setenv("ADIT_VARIANT", variant, 1);
    struct gpu_search *search = test_open(&bench->device, settings);
    unsetenv("ADIT_VARIANT");
    return search;
}

/* Random batches of every size, every other one ending at 2^32. The queue is mostly full, but now
 * and then a batch is collected before another has come to overlap with it. */
static void check_random_batches(const struct bench *bench, const struct gpu_settings *settings,
                                 const char *variant, unsigned total)
{
    struct gpu_device host = gpu_cpu();
    struct gpu_search *cpu = test_open(&host, &(struct gpu_settings){.pow = settings->pow});
    struct gpu_search *search = open_variant(bench, settings, variant);
    uint32_t lanes = gpu_shape(search).batch;
    struct recall recall = {0};
    struct error error;
    for (unsigned i = 0; i < total || gpu_in_flight(search);) {
        if (i < total && gpu_has_room(search) && (!gpu_in_flight(search) || test_random() % 4)) {
            struct gpu_batch batch = {.count = 1 + test_random() % lanes};
            test_random_bytes(batch.input, sizeof batch.input);
            block_pow_set_nonce(&settings->pow, batch.input, i % 2 ? -batch.count : i << 20);
            assert_true(gpu_submit(search, &error, &batch));
            i++;
        } else {
            struct gpu_results results;
            const struct gpu_batch *batch = gpu_collect(search, &results, &error);
            assert_non_null(batch);
            compare_with_cpu(&recall, cpu, &settings->pow, batch, &results);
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
    check_random_batches(bench, &settings, "plain", 30);
    check_random_batches(bench, &settings, "overlap", 80);
    check_random_batches(bench, &settings, "two-streams", 30);
    check_random_batches(bench, &settings, "overlap+read-ahead+two-streams", 80);
}

static const struct gpu_backend *real_backend;
static unsigned batches_run;

static bool count_mark(struct gpu_context *context, struct error *error, unsigned stream,
                       unsigned slot)
{
    batches_run++;
    return real_backend->mark(context, error, stream, slot);
}

/* Twice fills the queue, withdraws what the variant holds back, and fills it again. */
static void check_withdrawal(const struct bench *bench, const char *variant, unsigned held_back)
{
    struct gpu_settings settings = settings_for("48,5", "ZcashPoW");
    struct gpu_device host = gpu_cpu();
    struct gpu_search *cpu = test_open(&host, &settings);
    struct gpu_search *search = open_variant(bench, &settings, variant);
    struct gpu_context *context = ((struct equihash *)search)->context;
    real_backend = context->backend;
    struct gpu_backend backend = *real_backend;
    backend.mark = count_mark;
    context->backend = &backend;
    batches_run = 0;

    struct gpu_shape shape = gpu_shape(search);
    struct gpu_batch batches[2 * GPU_DEPTH_MAX];
    struct recall recall = {0};
    struct error error;
    for (unsigned round = 0; round < 2; round++) {
        for (unsigned i = 0; i < shape.depth + held_back; i++) {
            batches[i] = (struct gpu_batch){.count = shape.batch, .tag = &batches[i]};
            test_random_bytes(batches[i].input, NONCE_OFFSET);
            assert_true(gpu_submit(search, &error, &batches[i]));
            if (i + 1 == shape.depth)
                gpu_withdraw(search);
        }
        for (unsigned i = 0; i < shape.depth; i++) {
            struct gpu_results results;
            const struct gpu_batch *batch = gpu_collect(search, &results, &error);
            assert_non_null(batch);
            assert_ptr_equal(batch->tag, &batches[i < shape.depth - held_back ? i : i + held_back]);
            compare_with_cpu(&recall, cpu, &settings.pow, batch, &results);
        }
    }
    assert_int_equal(batches_run, 2 * shape.depth);
    gpu_close(search);
    gpu_close(cpu);
    assert_recall(recall);
}

static void new_batches_take_the_place_of_withdrawn_ones(const struct bench *bench)
{
    check_withdrawal(bench, "two-streams", 0);
    check_withdrawal(bench, "overlap", 1);
    check_withdrawal(bench, "overlap+two-streams", 2);
}

static struct gpu_shape shape_within(const struct bench *bench, struct gpu_settings settings,
                                     uint64_t max_memory)
{
    settings.max_memory = max_memory;
    struct gpu_search *search = test_open(&bench->device, &settings);
    struct gpu_batch batch = {.count = gpu_shape(search).batch};
    struct gpu_results results = test_search(search, &batch);
    assert_sound(&settings.pow, batch, &results);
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
    assert_true(more.batch > least.batch);
}

/* The variant that a card would get. NVIDIA's OpenCL allows a buffer a quarter of the card, and the
 * driver keeps some for itself. */
static unsigned variant_on_card(struct gpu_search *base, uint64_t card_mib, uint64_t l2_mib)
{
    struct equihash *search = (struct equihash *)base;
    search->context->units = 36;
    search->context->free_bytes = (card_mib - 200) * MIB;
    search->context->max_allocation = card_mib * MIB / 4;
    search->context->l2_bytes = l2_mib * MIB;
    struct error error;
    struct gpu_settings settings = {.pow = search->pow};
    if (!equihash_choose_shape(search, &error, &settings, EQUIHASH_EVERY_FEATURE))
        fail_msg("%s", error.text);
    return search->variant;
}

static void follows_the_memory_and_the_cache_of_small_cards(const struct bench *bench)
{
    struct gpu_settings settings = settings_for("144,5", "BgoldPoW");
    settings.shared_kib = 32;
    struct gpu_search *search = open_variant(bench, &settings, "plain");
    assert_int_equal(variant_on_card(search, 3000, 2), EQUIHASH_OVERLAP);
    assert_int_equal(variant_on_card(search, 2400, 2), 0);
    assert_int_equal(variant_on_card(search, 8000, 6), EQUIHASH_OVERLAP | EQUIHASH_TWO_STREAMS);
    assert_int_equal(variant_on_card(search, 8000, 32), EQUIHASH_EVERY_FEATURE);
    gpu_close(search);

    settings = settings_for("192,7", "ZERO_PoW");
    settings.shared_kib = MIN(64, bench->shared_kib);
    search = open_variant(bench, &settings, "plain");
    assert_int_equal(variant_on_card(search, 4000, 2), EQUIHASH_OVERLAP);
    assert_int_equal(variant_on_card(search, 3400, 2), 0);
    gpu_close(search);
}

static uint64_t really_free;

static struct gpu_buffer allocate_if_free(struct gpu_context *context, size_t size)
{
    if (!context->failed && context->allocated_bytes + size > really_free) {
        gpu_context_fail(context, "out of device memory");
        context->is_out_of_memory = true;
    }
    return real_backend->allocate(context, size);
}

static void takes_less_when_other_programs_have_memory(const struct bench *bench)
{
    struct gpu_settings settings = settings_for("96,5", "ZcashPoW");
    struct gpu_search *base = open_variant(bench, &settings, "overlap+two-streams");
    struct equihash *search = (struct equihash *)base;
    real_backend = search->context->backend;
    struct gpu_backend backend = *real_backend;
    backend.allocate = allocate_if_free;
    search->context->backend = &backend;

    struct error error;
    really_free = gpu_shape(base).memory_bytes / 3;
    assert_true(equihash_allocate(search, &error, &settings, EQUIHASH_EVERY_FEATURE));
    assert_in_range(gpu_shape(base).memory_bytes, really_free / 2, really_free);
    struct gpu_batch batch = {.count = gpu_shape(base).batch};
    struct gpu_results results = test_search(base, &batch);
    assert_sound(&settings.pow, batch, &results);

    really_free = MIB;
    assert_false(equihash_allocate(search, &error, &settings, EQUIHASH_EVERY_FEATURE));
    assert_non_null(strstr(error.text, "needs "));
    gpu_close(base);
}

static void assert_variant(const struct bench *bench, const struct gpu_settings *settings,
                           const char *expected)
{
    struct gpu_search *search = test_open(&bench->device, settings);
    struct gpu_shape shape = gpu_shape(search);
    gpu_close(search);
    assert_string_equal(shape.variant + strlen("32 KiB, "), expected);
}

/* Empties the folder, and gives the key of its one short entry. A GPU's program is there too. */
static struct gpu_cache_key take_tuning_key(const char *folder)
{
    struct gpu_cache_key key, found = {{0}};
    size_t count = 0, size;
    DIR *listing = opendir(folder);
    assert_non_null(listing);
    for (const struct dirent *file; (file = readdir(listing));) {
        if (sodium_hex2bin(key.digest, sizeof key.digest, file->d_name, strlen(file->d_name), NULL,
                           NULL, NULL) != 0)
            continue;
        uint8_t *entry = gpu_cache_read(&size, folder, &key);
        if (entry && size < sizeof((struct gpu_shape){0}.variant))
            found = key, count++;
        free(entry);
        assert_int_equal(unlinkat(dirfd(listing), file->d_name, 0), 0);
    }
    closedir(listing);
    assert_int_equal(count, 1);
    return found;
}

static void remembers_the_variant_that_it_timed(const struct bench *bench)
{
    char folder[] = "/tmp/adit-tuning-XXXXXX";
    struct gpu_settings settings = settings_for("48,5", "ZcashPoW");
    settings.cache_folder = mkdtemp(folder);
    assert_non_null(settings.cache_folder);
    struct gpu_search *search = open_variant(bench, &settings, "tune");
    struct gpu_shape tuned = gpu_shape(search);
    gpu_close(search);
    assert_variant(bench, &settings, tuned.variant + strlen("32 KiB, "));

    struct gpu_cache_key key = take_tuning_key(folder);
    gpu_cache_write(folder, &key, (const uint8_t *)"two-streams", strlen("two-streams"));
    assert_variant(bench, &settings, "two-streams");
    gpu_cache_write(folder, &key, (const uint8_t *)"two", strlen("two"));
    assert_variant(bench, &settings, "overlap");
    take_tuning_key(folder);
    assert_int_equal(rmdir(folder), 0);
}

static void refuses_a_variant_that_it_does_not_have(const struct bench *bench)
{
    struct gpu_settings settings = settings_for("48,5", "ZcashPoW");
    struct error error;
    setenv("ADIT_VARIANT", "overlap+", 1);
    struct gpu_search *search = gpu_open(&error, &bench->device, &settings);
    unsetenv("ADIT_VARIANT");
    assert_null(search);
    assert_non_null(strstr(error.text, "ADIT_VARIANT"));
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
        DEVICE_TEST(new_batches_take_the_place_of_withdrawn_ones),
        DEVICE_TEST(keeps_to_a_memory_cap_or_names_the_size_needed),
        DEVICE_TEST(takes_less_when_other_programs_have_memory),
        DEVICE_TEST(remembers_the_variant_that_it_timed),
        DEVICE_TEST(refuses_a_variant_that_it_does_not_have),
        DEVICE_TEST(follows_the_memory_and_the_cache_of_small_cards),
        DEVICE_TEST(finds_recorded_200_9_solutions),
        DEVICE_TEST(finds_recorded_144_5_solutions),
        DEVICE_TEST(finds_a_real_192_7_solution),
    };
    return cmocka_run_group_tests(tests, list_benches, NULL);
}
