/* The rate limit of calls, against a simulated gateway. */
#include "rpc/rate_limit.h"
#include "tests/unit/support.h"

static void a_server_that_never_refuses_is_never_waited_for(void **state)
{
    struct rpc_rate_limit limit = {0};
    for (int i = 0; i < 10; i++) {
        assert_true(rpc_rate_limit_next(&limit, 5) == 5);
        rpc_rate_limit_take(&limit, 5);
        rpc_rate_limit_passed(&limit, 5);
    }
}

static void retry_after_is_kept_up_to_ten_minutes(void **state)
{
    struct rpc_rate_limit limit = {0};
    rpc_rate_limit_refused(&limit, 100, 101, false, 7);
    assert_true(rpc_rate_limit_next(&limit, 102) == 108 && limit.gap == 0);
    rpc_rate_limit_refused(&limit, 108, 109, true, 1e9);
    assert_true(rpc_rate_limit_next(&limit, 110) == 709);
}

static void calls_in_flight_together_count_as_one_refusal(void **state)
{
    struct rpc_rate_limit once = {0}, thrice = {0};
    rpc_rate_limit_refused(&once, 1, 2, true, 0);
    for (int i = 0; i < 3; i++)
        rpc_rate_limit_refused(&thrice, 1, 2, true, 0);
    assert_memory_equal(&once, &thrice, sizeof once);
}

static void one_refusal_is_forgotten(void **state)
{
    struct rpc_rate_limit limit = {0};
    rpc_rate_limit_refused(&limit, 1, 1, true, 0);
    assert_true(limit.gap > 0);
    for (int i = 0; i < 1000; i++)
        rpc_rate_limit_passed(&limit, 2);
    assert_true(limit.gap == 0);
}

/* The gateway lets `allowed` calls through in any `window` seconds, and adit would like far more.
 */
static void most_of_any_limit_is_used_with_few_refusals(void **state)
{
    for (int round = 0; round < 100; round++) {
        double window = round % 2 ? 1 : 60, passed_at[300] = {0}, now = 100;
        size_t allowed = round % 2 ? 1 + test_random() % 50 : 20 + test_random() % 280, passed = 0;
        const size_t calls = 5000;
        struct rpc_rate_limit limit = {0};
        for (size_t i = 0; i < calls; i++) {
            double sent = rpc_rate_limit_next(&limit, now);
            rpc_rate_limit_take(&limit, now);
            now = sent + 0.001;
            if (sent - passed_at[passed % allowed] < window) {
                rpc_rate_limit_refused(&limit, sent, now, true, 0);
            } else {
                passed_at[passed++ % allowed] = sent;
                rpc_rate_limit_passed(&limit, sent);
            }
        }
        double share = (double)passed / ((now - 100) / window * (double)allowed);
        if (share < 0.3 || passed < calls * 9 / 10)
            fail_msg("%zu in %g s: %zu passed, %g of the limit", allowed, window, passed, share);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_server_that_never_refuses_is_never_waited_for),
        cmocka_unit_test(retry_after_is_kept_up_to_ten_minutes),
        cmocka_unit_test(calls_in_flight_together_count_as_one_refusal),
        cmocka_unit_test(one_refusal_is_forgotten),
        cmocka_unit_test(most_of_any_limit_is_used_with_few_refusals),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
