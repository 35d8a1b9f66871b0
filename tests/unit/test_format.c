#include "src/util/format.h"
#include "tests/unit/support.h"

#include <math.h>

static void rates_keep_three_digits(void **state)
{
    assert_string_equal(format_si(0, "H/s").text, "0 H/s");
    assert_string_equal(format_si(0.256, "Sol/s").text, "0.26 Sol/s");
    assert_string_equal(format_si(9.999, "Sol/s").text, "10.0 Sol/s");
    assert_string_equal(format_si(448.4, "Sol/s").text, "448 Sol/s");
    assert_string_equal(format_si(999.7, "H/s").text, "1.00 kH/s");
    assert_string_equal(format_si(1.02e9, "H/s").text, "1.02 GH/s");
    assert_string_equal(format_si(1e77, "H/s").text, "1.00e+77 H/s");
    assert_string_equal(format_si(NAN, "H/s").text, "-");
}

static void durations_give_the_two_largest_units(void **state)
{
    assert_string_equal(format_duration(0.2).text, "<1 s");
    assert_string_equal(format_duration(42).text, "42 s");
    assert_string_equal(format_duration(59.7).text, "1 min");
    assert_string_equal(format_duration(303).text, "5 min 3 s");
    assert_string_equal(format_duration(12000).text, "3 h 20 min");
    assert_string_equal(format_duration(12.2 * 86400).text, "12 d 4 h");
    assert_string_equal(format_duration(7.5 * 31557600).text, "7.5 years");
    assert_string_equal(format_duration(1234.0 * 31557600).text, "1234 years");
    assert_string_equal(format_duration(3.2e70).text, "1.0e+63 years");
    assert_string_equal(format_duration(INFINITY).text, "-");
}

static void a_chance_is_never_rounded_to_all_or_nothing(void **state)
{
    assert_string_equal(format_percent(0).text, "0%");
    assert_string_equal(format_percent(1e-12).text, "<0.0001%");
    assert_string_equal(format_percent(0.000042).text, "0.0042%");
    assert_string_equal(format_percent(0.1234).text, "12.3%");
    assert_string_equal(format_percent(0.99999).text, ">99.9%");
    assert_string_equal(format_percent(NAN).text, "-");
}

static void amounts_keep_three_digits(void **state)
{
    assert_string_equal(format_amount(0.001234, "BTG").text, "0.00123 BTG");
    assert_string_equal(format_amount(0.5, "").text, "0.500");
    assert_string_equal(format_amount(0.99999, "").text, "1.00");
    assert_string_equal(format_amount(4567.8, "").text, "4568");
    assert_string_equal(format_amount(4.66e-10, "").text, "4.66e-10");
    assert_string_equal(format_difficulty(1.02e9).text, "1.02 G");
    assert_string_equal(format_difficulty(NAN).text, "-");
    assert_string_equal(format_ratio(2.5).text, "250%");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(rates_keep_three_digits),
        cmocka_unit_test(amounts_keep_three_digits),
        cmocka_unit_test(durations_give_the_two_largest_units),
        cmocka_unit_test(a_chance_is_never_rounded_to_all_or_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
