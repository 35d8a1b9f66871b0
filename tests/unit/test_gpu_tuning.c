/* The choice of an Equihash variant, on a simulated card with a simulated clock. */
#include "tests/unit/home_support.h"
#include "tests/unit/search_support.h"

#include "gpu/equihash.h"

#include <time.h>

enum {
    GIB = 1 << 30,
    BOTH = EQUIHASH_OVERLAP | EQUIHASH_TWO_STREAMS,
};

enum fault {
    SOUND,
    LIES,
    BLIND, /* it finds nothing, and is the quicker for it */
    FAILS,
};

/* It claims 8 GiB, and has no cache for reading ahead. */
struct card {
    double batch_seconds; /* when plain; each feature saves a tenth */
    uint64_t really_free;
    enum fault faults[EQUIHASH_EVERY_FEATURE + 1];
};

static const struct card sound = {.batch_seconds = 0.02, .really_free = 8ULL * GIB};

static struct card card;
static struct equihash search;
static double now;
static bool is_slot_busy[EQUIHASH_DEPTH_MAX];
static uint32_t solved_nonce;
static uint8_t solution[BLOCK_SOLUTION_MAX];

/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name) */
int clock_gettime(clockid_t clock, struct timespec *time)
{
    (void)clock;
    time->tv_sec = (time_t)now;
    time->tv_nsec = (long)((now - (double)time->tv_sec) * 1e9);
    return 0;
}

static struct gpu_buffer card_allocate(struct gpu_context *context, size_t size)
{
    if (!context->failed && (context->allocated_bytes += size) > card.really_free) {
        gpu_context_fail(context, "out of device memory");
        context->is_out_of_memory = true;
    }
    return (struct gpu_buffer){0};
}

static void card_free_buffers(struct gpu_context *context)
{
    context->allocated_bytes = 0;
}

static void card_fill(struct gpu_context *context, unsigned stream, struct gpu_buffer buffer,
                      size_t offset, size_t size, uint32_t word)
{
    (void)context, (void)stream, (void)buffer, (void)offset, (void)size, (void)word;
}

static void card_launch(struct gpu_context *context, unsigned stream,
                        const struct gpu_kernel *kernel, unsigned groups,
                        const struct gpu_argument *arguments, size_t count)
{
    (void)stream, (void)kernel, (void)groups, (void)arguments, (void)count;
    if (card.faults[search.variant] == FAILS)
        gpu_context_fail(context, "the card faulted");
}

static void card_download(struct gpu_context *context, unsigned stream, void *staging,
                          struct gpu_buffer from, size_t offset, size_t size)
{
    (void)context, (void)stream, (void)from, (void)offset, (void)size;
    enum fault fault = card.faults[search.variant];
    uint32_t *words = staging;
    words[0] = fault != BLIND;
    words[1] = solved_nonce + (fault == LIES);
    memcpy(words + 1 + equihash_capacity(1), solution, search.pow.algorithm->solution_size);
    for (unsigned slot = 0; slot < EQUIHASH_DEPTH_MAX; slot++)
        is_slot_busy[slot] |= staging == search.results[slot];
}

static bool card_mark(struct gpu_context *context, struct error *error, unsigned stream,
                      unsigned slot)
{
    (void)stream, (void)slot;
    return gpu_context_ok(context, error);
}

static bool card_wait(struct gpu_context *context, struct error *error, unsigned slot)
{
    double saved =
        card.faults[search.variant] == BLIND ? 0.95 : 0.1 * __builtin_popcount(search.variant);
    now += is_slot_busy[slot] ? card.batch_seconds * (1 - saved) : 0;
    is_slot_busy[slot] = false;
    return gpu_context_ok(context, error);
}

static struct gpu_settings settings;

/* Opens the card as 48,5 with the sizes of a real search. Returns the variant, or else the error.
 * `now` is then how long it took. */
static const char *open_card(struct card described)
{
    static const struct gpu_backend backend = {.allocate = card_allocate,
                                               .free_buffers = card_free_buffers,
                                               .fill = card_fill,
                                               .launch = card_launch,
                                               .download = card_download,
                                               .mark = card_mark,
                                               .wait = card_wait};
    static const struct gpu_image image = {"test", 64, "source", "options", NULL};
    static uint32_t staging[EQUIHASH_DEPTH_MAX][512];
    static struct gpu_context context;
    static struct error error;
    card = described;
    now = 0;
    memset(is_slot_busy, 0, sizeof is_slot_busy);
    context = (struct gpu_context){.backend = &backend,
                                   .cache_folder = home.path,
                                   .free_bytes = 8ULL * GIB,
                                   .max_allocation = 2ULL * GIB,
                                   .is_gpu = true};
    search = (struct equihash){.context = &context,
                               .image = &image,
                               .pow = settings.pow,
                               .layout = {.lanes = 1,
                                          .item_bytes = {GIB / 2, GIB / 2, GIB / 2},
                                          .bucket_bytes = 128 << 10,
                                          .stages = {{.groups = 4096}}}};
    for (unsigned slot = 0; slot < EQUIHASH_DEPTH_MAX; slot++)
        search.results[slot] = (struct equihash_results *)staging[slot];
    return equihash_tune(&search, &error, &settings)
               ? search.base.shape.variant + strlen("64 KiB, ")
               : error.text;
}

static int find_a_solution(void **state)
{
    (void)state;
    struct error error;
    assert_true(block_pow_parse(&settings.pow, &error, "48,5", "ZcashPoW"));
    struct gpu_device device = gpu_cpu();
    struct gpu_search *cpu = test_open(&device, &settings);
    struct gpu_results results = {0};
    for (uint32_t nonce = 0; results.count == 0; nonce++) {
        struct gpu_batch batch = {.count = 1};
        block_pow_set_nonce(&settings.pow, batch.input, nonce);
        results = test_search(cpu, &batch);
    }
    solved_nonce = results.nonces[0];
    memcpy(solution, results.solutions, settings.pow.algorithm->solution_size);
    gpu_close(cpu);
    return 0;
}

static void the_fastest_variant_is_timed_only_once(void **state)
{
    (void)state;
    assert_string_equal(open_card(sound), "overlap+two-streams");
    assert_true(now > 2 && now < 4);
    assert_string_equal(open_card(sound), "overlap+two-streams");
    assert_true(now == 0);
}

static void a_variant_with_wrong_results_or_none_is_passed_over(void **state)
{
    (void)state;
    struct card faulty = sound;
    faulty.faults[BOTH] = LIES;
    faulty.faults[EQUIHASH_OVERLAP] = BLIND;
    assert_string_equal(open_card(faulty), "two-streams");
}

static void nothing_is_remembered_of_a_card_that_gave_no_right_result(void **state)
{
    (void)state;
    struct card overclocked = sound;
    for (size_t i = 0; i < COUNT_OF(overclocked.faults); i++)
        overclocked.faults[i] = LIES;
    assert_string_equal(open_card(overclocked), "plain");
    assert_string_equal(open_card(sound), "overlap+two-streams");
}

static void a_variant_that_fails_is_not_run_again(void **state)
{
    (void)state;
    struct card faulty = sound;
    faulty.faults[EQUIHASH_TWO_STREAMS] = FAILS;
    assert_holds(open_card(faulty), "two-streams: the card faulted");
    assert_string_equal(open_card(faulty), "overlap");
}

static void a_choice_made_while_memory_was_short_holds_only_then(void **state)
{
    (void)state;
    struct card occupied = sound;
    occupied.really_free = GIB + GIB / 4;
    assert_string_equal(open_card(occupied), "plain");
    assert_string_equal(open_card(occupied), "plain");
    assert_true(now == 0);
    assert_string_equal(open_card(sound), "overlap+two-streams");
}

static void a_slow_card_is_timed_for_20_seconds_at_most(void **state)
{
    (void)state;
    setenv("ADIT_VARIANT", "tune", 1);
    for (unsigned tenths = 1; tenths < 100; tenths++) {
        struct card slow = sound;
        slow.batch_seconds = tenths / 10.0;
        open_card(slow);
        assert_false(search.context->failed);
        assert_in_range(now * 1000, 1, 20000);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        HOME_TEST(the_fastest_variant_is_timed_only_once),
        HOME_TEST(a_variant_with_wrong_results_or_none_is_passed_over),
        HOME_TEST(nothing_is_remembered_of_a_card_that_gave_no_right_result),
        HOME_TEST(a_variant_that_fails_is_not_run_again),
        HOME_TEST(a_choice_made_while_memory_was_short_holds_only_then),
        HOME_TEST(a_slow_card_is_timed_for_20_seconds_at_most),
    };
    return cmocka_run_group_tests(tests, find_a_solution, NULL);
}
