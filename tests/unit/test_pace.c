/* When `mine` may work, and when it asks again. */
#include "src/cmd/generate/node_clock.h"
#include "src/cmd/pace.h"
#include "tests/unit/support.h"

#include <math.h>
#include <string.h>

static void only_a_test_network_is_paced_by_default(void **state)
{
    (void)state;
    static struct options options;
    static struct block_chain chain = {.spacing = 150};
    for (chain.network = 0; (int)chain.network < BLOCK_NETWORK_COUNT; chain.network++) {
        options.interval = (struct options_interval){0};
        struct pace pace = pace_choose(&options, &chain);
        assert_int_equal(pace.interval, chain.network == BLOCK_TEST ? 150 : 0);
        assert_int_equal(pace_is_set(&pace), chain.network == BLOCK_TEST);
        options.interval.is_set = true;
        pace = pace_choose(&options, &chain);
        assert_false(pace_is_set(&pace));
        options.interval.seconds = 7;
        assert_int_equal(pace_choose(&options, &chain).interval, 7);
    }
}

static void each_limit_names_itself_and_includes_its_bound(void **state)
{
    (void)state;
    const struct pace pace = {60, true, 0.000244141, BLOCK_TEST};
    static const struct {
        struct pace_job job;
        const char *option;
        double recheck;
    } cases[] = {
        {{60, true, 0.000244141001}, NULL, INFINITY}, {{59, true, 0}, "--interval", 1},
        {{-30, false, 1}, "--interval", 90},          {{60, true, 0.000245}, "--max-difficulty", 1},
        {{60, false, 0}, "--when-mempool", 1},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct error why = {""};
        assert_int_equal(pace_allows(&pace, &why, &cases[i].job), !cases[i].option);
        assert_true(!cases[i].option || strstr(why.text, cases[i].option));
        assert_true(pace_recheck(&pace, &cases[i].job) == cases[i].recheck);
    }
    struct error why;
    assert_true(pace_allows(&(struct pace){0}, &why, &(struct pace_job){-7200, false, INFINITY}));
    const struct pace steady = {.max_difficulty = 1, .network = BLOCK_MAIN};
    assert_true(isinf(pace_recheck(&steady, &(struct pace_job){.difficulty = 2})));
}

static void the_recheck_of_an_interval_is_its_first_allowed_moment(void **state)
{
    (void)state;
    for (unsigned i = 0; i < 1000; i++) {
        struct error why;
        const struct pace pace = {.interval = (double)(1 + test_random() % 3000)};
        struct pace_job job = {.tip_age = (double)(test_random() % 3000)};
        double wait = pace_recheck(&pace, &job);
        assert_int_equal(pace_allows(&pace, &why, &job), isinf(wait) != 0);
        if (isinf(wait))
            continue;
        job.tip_age += wait - 1;
        assert_false(pace_allows(&pace, &why, &job));
        job.tip_age++;
        assert_true(pace_allows(&pace, &why, &job));
    }
}

/* A wrong answer would have --wait leave a node with a mock time that it did not have. */
static void a_running_clock_never_seems_to_stand_however_late_the_replies(void **state)
{
    (void)state;
    struct node_clock running = {0};
    struct node_clock mocked = {0};
    double now = 0;
    for (unsigned i = 0; i < 10000; i++) {
        double asked = now;
        double read = asked + (double)(test_random() % 700) / 1e3;
        now = read + (double)(test_random() % 700) / 1e3;
        node_clock_note(&running, (int64_t)read, asked, now);
        node_clock_note(&mocked, 5, asked, now);
        assert_false(node_clock_stands(&running));
        assert_true(asked < 2.5 || node_clock_stands(&mocked));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_a_test_network_is_paced_by_default),
        cmocka_unit_test(each_limit_names_itself_and_includes_its_bound),
        cmocka_unit_test(the_recheck_of_an_interval_is_its_first_allowed_moment),
        cmocka_unit_test(a_running_clock_never_seems_to_stand_however_late_the_replies),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
