/* Stratum's messages against what real miners and a real pool said; variable difficulty. */
#include "block/pow.h"
#include "rpc/stratum/client.h"
#include "rpc/stratum/job.h"
#include "rpc/stratum/server.h"
#include "src/stratum/vardiff.h"
#include "tests/unit/support.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* What a transcript has said so far. */
struct replay {
    struct stratum_subscription subscription;
    struct block_target target;
    json_t *jobs; /* mining.notify's parameters, by name */
    unsigned shares;
};

static void assert_same_params(char *written, const json_t *params)
{
    json_t *message = json_loads(written, 0, NULL);
    assert_true(json_equal(json_object_get(message, "params"), params));
    json_decref(message);
    free(written);
}

static void replay_server(struct replay *replay, const char *line)
{
    struct stratum_message message;
    struct error error;
    assert_true(stratum_message_read(&message, &error, line, strlen(line)));
    if (message.kind == STRATUM_REPLY && message.id == STRATUM_ID_SUBSCRIBE)
        assert_true(stratum_subscription_read(&replay->subscription, &error, message.values));
    if (message.kind == STRATUM_SET_TARGET)
        replay->target = message.target;
    if (message.kind == STRATUM_SET_DIFFICULTY)
        replay->target = stratum_target(block_algorithm_find("myr-gr"), message.difficulty);
    if (message.kind == STRATUM_NOTIFY)
        json_object_set(replay->jobs, message.text, message.values);
    json_decref(message.root);
}

/* The share must be sound, and both it and its job must be written again as they were. */
static void replay_share(struct replay *replay, const struct stratum_request *request)
{
    const struct stratum_subscription *subscription = &replay->subscription;
    const json_t *notice = json_object_get(replay->jobs, request->job);
    const char *name;
    struct error error;
    const struct block_job *job =
        stratum_job_read(&name, &error, notice, subscription, &(struct stratum_choice){0});
    assert_non_null(job);
    struct block_share share = block_job_share(job);
    assert_same_params(stratum_job_write(name, job, &share, 0), notice);

    size_t fixed = subscription->prefix_size;
    memcpy(stratum_share_field(job, &share), subscription->prefix, fixed);
    assert_true(stratum_share_read(&share, &error, request->params, job, fixed));
    uint8_t input[BLOCK_INPUT_MAX];
    block_job_input(job, input, &share);
    if (!block_pow_check(&job->pow, &error, input, share.solution, &replay->target))
        fail_msg("%s", error.text);
    assert_same_params(stratum_share_write(4, request->worker, name, job, &share, fixed),
                       request->params);
    block_job_release(job);
    replay->shares++;
}

static void replay_transcript(const char *name, json_t *transcript)
{
    struct replay replay = {.jobs = json_object()};
    const char *sender;
    json_t *value;
    json_object_foreach(transcript, sender, value) {
        const char *line = json_string_value(value);
        if (strstr(sender, "server")) {
            replay_server(&replay, line);
            continue;
        }
        struct stratum_request request;
        struct error error;
        if (!stratum_request_read(&request, &error, line, strlen(line), block_algorithms))
            fail_msg("%s, line %s: %s", name, sender, error.text);
        if (request.kind == STRATUM_SUBMIT)
            replay_share(&replay, &request);
        json_decref(request.message);
    }
    assert_int_equal(replay.shares, 1);
    json_decref(replay.jobs);
}

static void real_miners_and_pools_are_understood(void **state)
{
    (void)state;
    test_each_recording("stratum-*.json", replay_transcript);
}

static void difficulty_one_is_what_pools_mean(void **state)
{
    (void)state;
    static const char *const rows[][2] = {
        {"200,9", "0007ffffffffffff"},
        {"144,5", "0007ffffffffffff"},
        {"myr-gr", "00000000ffff0000"},
        {"scrypt", "0000ffff00000000"},
    };
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        struct block_target target = stratum_target(block_algorithm_find(rows[i][0]), 1);
        struct block_display shown = block_display(target.bytes);
        shown.text[16] = '\0';
        /* The last digits are a double's rounding. */
        assert_in_range(strtoull(shown.text, NULL, 16), strtoull(rows[i][1], NULL, 16) - 1,
                        strtoull(rows[i][1], NULL, 16));
    }
}

static double random_fraction(void)
{
    return ((double)(test_random() >> 11) + 0.5) / 0x1p53;
}

/* A miner that does `rate` of difficulty a second, from `*now` on. The server takes no more than
 * 5,000 of its shares a second. Returns the mean seconds between its shares at the end. */
static double simulate(struct vardiff *vardiff, double *now, double rate, unsigned seconds)
{
    for (unsigned i = 0; i < seconds; i++) {
        double per_second = fmin(rate / vardiff->difficulty, 5000);
        for (double at = 0; (at -= log(random_fraction()) / per_second) < 1;)
            vardiff_count(vardiff, vardiff->difficulty, *now + at);
        vardiff_revise(vardiff, ++*now);
    }
    return vardiff->difficulty / rate;
}

/* Shares come by chance, so a few miners in a hundred may be further off. */
static void expect_settling(double rate_before, double rate, unsigned seconds)
{
    unsigned settled = 0;
    for (unsigned miner = 0; miner < 200; miner++) {
        double now = 1000;
        struct vardiff vardiff = vardiff_start(VARDIFF_FIRST, VARDIFF_LEAST, now);
        if (rate_before > 0)
            simulate(&vardiff, &now, rate_before, 600);
        double interval = simulate(&vardiff, &now, rate, seconds);
        settled += interval > 1 && interval < 15;
    }
    if (settled < 180)
        fail_msg("from %g to %g a second, %u of 200 settled", rate_before, rate, settled);
}

static void difficulty_settles_within_a_minute(void **state)
{
    (void)state;
    /* Equihash on one core, on many, on a GPU and on an ASIC; Myriad-Groestl likewise. */
    static const double rates[] = {0.5 / 8192,   10.0 / 8192,  1e3 / 8192,   1e6 / 8192,
                                   1e6 / 0x1p32, 1e9 / 0x1p32, 1e11 / 0x1p32};
    for (size_t i = 0; i < COUNT_OF(rates); i++)
        expect_settling(0, rates[i], 60);
}

static void difficulty_follows_a_miner_that_changes(void **state)
{
    (void)state;
    expect_settling(1e-12, 100, 10); /* it was slow to start */
    expect_settling(100, 1, 150);
    expect_settling(1, 1, 600);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(real_miners_and_pools_are_understood),
        cmocka_unit_test(difficulty_one_is_what_pools_mean),
        cmocka_unit_test(difficulty_settles_within_a_minute),
        cmocka_unit_test(difficulty_follows_a_miner_that_changes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
