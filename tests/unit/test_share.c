/* The judge, and the ranges that keep searches apart. */
#include "block/pow.h"
#include "src/work/share.h"
#include "tests/unit/support.h"

#include <string.h>

static unsigned submitted;
static struct miner miner = {.policy = &(struct policy){0}};

static void count(void *context, const struct job *job, const struct block_share *share,
                  const struct share_finder *finder)
{
    submitted++;
}

/* One hash in 64 is a block, and one in 8 a share for the source. */
static struct job *make_job(const char *algorithm, size_t extranonce_size)
{
    static const struct job_source source = {count};
    static const uint8_t coinbase[100];
    struct block_job fields = {.time = 5000,
                               .min_time = 4000,
                               .version = 4,
                               .pow = block_pow_default(block_algorithm_find(algorithm)),
                               .target = block_target_from_probability(1.0 / 64)};
    test_random_bytes(&fields.parent, sizeof fields.parent);
    if (extranonce_size)
        fields.coinbase =
            (struct block_split_coinbase){coinbase, sizeof coinbase, 50, extranonce_size};
    const struct block_job *block = block_job_from_header(&fields);
    struct job *job = job_new(block, &source, 0);
    block_job_release(block);
    job->share_target = block_target_from_probability(1.0 / 8);
    return job;
}

static bool meets(const struct job *job, const struct block_share *share, double probability)
{
    uint8_t input[BLOCK_INPUT_MAX];
    block_job_input(job->block, input, share);
    struct block_pow_hash hash = block_pow_hash(&job->block->pow, input, share->solution);
    struct block_target target = block_target_from_probability(probability);
    return block_target_met(&target, &hash);
}

/* Rolls the nonce until the hash lies between two probabilities. */
static void roll(const struct job *job, struct block_share *share, double above, double below)
{
    do
        job_set_nonce(job, share, (uint32_t)test_random());
    while (meets(job, share, above) || !meets(job, share, below));
}

/* Also checks whether the source got the share. */
static enum share_result judge(const struct job *job, const struct block_share *share,
                               double own_target, bool is_passed_on)
{
    struct share_verdict verdict;
    struct block_target target = block_target_from_probability(own_target);
    submitted = 0;
    share_submit(miner.jobs, &verdict, job, share, &target, &(struct share_finder){"test"});
    assert_int_equal(submitted, is_passed_on);
    return verdict.result;
}

static void a_share_is_judged_by_three_targets_and_counted_once(void **state)
{
    struct job *job = make_job("myr-gr", 8);
    struct block_share share = block_job_share(job->block);
    jobs_publish(miner.jobs, job);
    roll(job, &share, 0.5, 1);
    assert_int_equal(judge(job, &share, 0.5, false), SHARE_LOW);
    roll(job, &share, 1.0 / 8, 0.5);
    assert_int_equal(judge(job, &share, 0.5, false), SHARE_ACCEPTED);
    roll(job, &share, 1.0 / 64, 1.0 / 8);
    assert_int_equal(judge(job, &share, 0.5, true), SHARE_ACCEPTED);
    assert_int_equal(judge(job, &share, 0.5, false), SHARE_DUPLICATE);

    /* A block is one however late, and whatever its finder was asked for. */
    jobs_publish(miner.jobs, NULL);
    roll(job, &share, 1.0 / 8, 0.5);
    assert_int_equal(judge(job, &share, 0.5, false), SHARE_STALE);
    roll(job, &share, 1e-6, 1.0 / 64);
    assert_int_equal(judge(job, &share, 1e-6, true), SHARE_BLOCK);
    assert_int_equal(judge(job, &share, 1e-6, false), SHARE_DUPLICATE);
    job_release(job);
}

static void time_may_roll_within_the_nodes_bounds_and_the_version_not_at_all(void **state)
{
    static const struct {
        uint32_t time, version;
        enum share_result result;
    } cases[] = {{3999, 4, SHARE_INVALID},
                 {4000, 4, SHARE_BLOCK},
                 {12200, 4, SHARE_BLOCK},
                 {12201, 4, SHARE_INVALID},
                 {5000, 5, SHARE_INVALID}};
    struct job *job = make_job("myr-gr", 8);
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct block_share share = {.time = cases[i].time, .version = cases[i].version};
        roll(job, &share, 0, 1.0 / 64);
        assert_int_equal(judge(job, &share, 1, cases[i].result == SHARE_BLOCK), cases[i].result);
    }
    job_release(job);
}

static void a_low_hash_without_a_solution_is_no_block(void **state)
{
    struct job *job = make_job("equihash48_5", 0);
    struct block_share share = block_job_share(job->block);
    test_random_bytes(share.solution, sizeof share.solution);
    roll(job, &share, 0, 1.0 / 64);
    assert_int_equal(judge(job, &share, 1, false), SHARE_INVALID);
    job_release(job);
}

static void ranges_keep_the_prefix_and_never_overlap(void **state)
{
    static const struct {
        const char *algorithm;
        size_t extranonce_size, prefix_size, count;
    } cases[] = {{"myr-gr", 16, 0, 300},       {"myr-gr", 5, 4, 256},
                 {"myr-gr", 0, 0, 256},        {"equihash48_5", 0, 4, 300},
                 {"equihash48_5", 0, 27, 256}, {"equihash48_5", 0, 28, 256}};
    static struct nonce_range ranges[300];
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct job *job = make_job(cases[i].algorithm, cases[i].extranonce_size);
        test_random_bytes(job->prefix, job->prefix_size = cases[i].prefix_size);
        size_t count = 0;
        for (; count < COUNT_OF(ranges) && job_take_range(job, &ranges[count]); count++) {
            const struct block_share *share = &ranges[count].share;
            assert_memory_equal(cases[i].extranonce_size ? share->extranonce : share->nonce,
                                job->prefix, job->prefix_size);
            for (size_t other = 0; other < count; other++)
                assert_true(memcmp(&ranges[other].share, share, sizeof *share) != 0 ||
                            ranges[other].end <= ranges[count].first);
        }
        assert_int_equal(count, cases[i].count);
        job_release(job);
    }
}

int main(void)
{
    struct error error;
    miner.jobs = jobs_open(&error, &miner);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_share_is_judged_by_three_targets_and_counted_once),
        cmocka_unit_test(time_may_roll_within_the_nodes_bounds_and_the_version_not_at_all),
        cmocka_unit_test(a_low_hash_without_a_solution_is_no_block),
        cmocka_unit_test(ranges_keep_the_prefix_and_never_overlap),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
