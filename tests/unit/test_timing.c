#include "src/device/timing.h"
#include "tests/unit/support.h"

static double now = 1000;

/* Checks a device thread that stays at `step`, and returns after how many seconds it counts as
 * hung; or `seconds`. */
static double watch(struct hang_check *check, uint64_t step, int seconds)
{
    for (int tenths = 0; tenths < 10 * seconds; tenths++)
        if (hang_check_fails(check, step, now += 0.1))
            return tenths / 10.0;
    return seconds;
}

static void a_hang_is_seen_as_soon_after_a_suspend_as_before(void **state)
{
    for (int suspended = 0; suspended <= 3600; suspended += 1800) {
        struct hang_check check = {0};
        assert_false(hang_check_fails(&check, 5, now += 0.1));
        assert_false(hang_check_fails(&check, 5, now += suspended));
        assert_float_equal(watch(&check, 6, 100), 10, 0.2);
    }
}

static void a_slow_device_gets_longer_but_not_for_a_slow_driver(void **state)
{
    struct hang_check check = {0};
    assert_float_equal(watch(&check, STEP_OPEN, 200), 200, 0);
    assert_float_equal(watch(&check, STEP_SELFTEST, 6), 6, 0);
    assert_float_equal(watch(&check, 2, 1000), 70, 2);
}

static void stalls_cannot_raise_the_limit_without_end(void **state)
{
    struct hang_check check = {0};
    assert_float_equal(watch(&check, 2, 9), 9, 0);
    assert_float_equal(watch(&check, 3, 90), 90, 0);
    assert_float_equal(watch(&check, 4, 1000), 310, 1);
}

static void a_search_at_low_priority_may_be_starved(void **state)
{
    struct hang_check check = {.is_low_priority = true};
    assert_float_equal(watch(&check, STEP_SELFTEST, 4), 4, 0);
    assert_float_equal(watch(&check, 2, 300), 300, 0);
}

/* The share of the time that a device with a queue of three such batches is busy. */
static double busy_share(unsigned percent, double batch)
{
    struct duty_cycle cycle = {.percent = percent};
    double start = now, busy = 0;
    for (unsigned periods = 0, in_flight = 0; periods < 50 && busy < 1000 * batch;) {
        if (duty_cycle_allows(&cycle, in_flight > 0, now))
            in_flight = 3;
        now += batch;
        busy += batch;
        if (--in_flight == 0) {
            duty_cycle_rest(&cycle, now);
            assert_false(duty_cycle_allows(&cycle, false, now));
            now = cycle.rest_until;
            periods++;
        }
    }
    return busy / (now - start);
}

static void a_device_is_busy_for_its_share_of_the_time(void **state)
{
    for (int i = 0; i < 200; i++) {
        unsigned percent = 1 + test_random() % 100;
        double batch = (double)(2 + test_random() % 30) * (i % 2 ? 1e-3 : 1e-1);
        assert_float_equal(busy_share(percent, batch) * 100 / percent, 1, 0.02);
    }
}

static void a_suspend_earns_no_rest(void **state)
{
    struct duty_cycle cycle = {.percent = 50};
    assert_true(duty_cycle_allows(&cycle, false, now));
    duty_cycle_rest(&cycle, now += 0.04);
    assert_true(duty_cycle_allows(&cycle, false, now += 0.05));
    duty_cycle_rest(&cycle, now += 3600);
    assert_true(duty_cycle_allows(&cycle, false, now += 1));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_hang_is_seen_as_soon_after_a_suspend_as_before),
        cmocka_unit_test(a_slow_device_gets_longer_but_not_for_a_slow_driver),
        cmocka_unit_test(stalls_cannot_raise_the_limit_without_end),
        cmocka_unit_test(a_search_at_low_priority_may_be_starved),
        cmocka_unit_test(a_device_is_busy_for_its_share_of_the_time),
        cmocka_unit_test(a_suspend_earns_no_rest),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
