#include "src/node/retry.h"
#include "tests/unit/support.h"

static const struct node_error refused = {NODE_FAILING, {.fault = RPC_UNREACHABLE}};
static const struct node_error denied = {NODE_FAILING, {.fault = RPC_DENIED, .code = 401}};
static const struct node_error busy = {NODE_FAILING, {.fault = RPC_NO_ANSWER, .code = 503}};
static const struct node_error limited = {NODE_FAILING, {.fault = RPC_NO_ANSWER, .code = 429}};
static const struct node_error syncing = {NODE_BEHIND, {.fault = RPC_REFUSED, .code = -10}};
static const struct node_error wrong_payee = {NODE_MISCONFIGURED, {.fault = RPC_MALFORMED}};

/* The verdict after the same error once a second for so long. */
static enum exit_code after(unsigned seconds, const struct node_error *error, bool is_generating,
                            bool has_started)
{
    struct retry retry = {0};
    for (unsigned now = 0; now <= seconds; now++)
        retry_note_error(&retry, error, now);
    return retry_judge(&retry, error, is_generating ? 60 : 0, has_started, seconds);
}

static void mine_gives_up_only_at_the_start_and_only_on_what_cannot_pass_unaided(void **state)
{
    assert_int_equal(after(9999, &refused, false, false), EXIT_DONE);
    assert_int_equal(after(5, &denied, false, false), EXIT_NODE);
    assert_int_equal(after(0, &wrong_payee, false, false), EXIT_USAGE);
    assert_int_equal(after(9999, &denied, false, true), EXIT_DONE);
    assert_int_equal(after(9999, &wrong_payee, false, true), EXIT_DONE);
}

static void generate_waits_for_a_sync_but_not_for_ever_for_a_failing_node(void **state)
{
    assert_int_equal(after(5, &refused, true, false), EXIT_NODE);
    assert_int_equal(after(5, &busy, true, false), EXIT_DONE);
    assert_int_equal(after(5, &limited, true, false), EXIT_DONE);
    assert_int_equal(after(59, &refused, true, true), EXIT_DONE);
    assert_int_equal(after(61, &refused, true, true), EXIT_NODE);
    assert_int_equal(after(9999, &syncing, true, false), EXIT_DONE);
}

static void a_flapping_node_gets_one_line_for_each_error(void **state)
{
    struct retry retry = {0};
    unsigned lines = 0;
    for (unsigned i = 0; i < 5000; i++) {
        lines += retry_note_error(&retry, test_random() % 2 ? &busy : &refused, i / 10.0);
        lines += retry_note_success(&retry);
    }
    assert_int_equal(lines, 4);
    assert_true(retry_note_error(&retry, &busy, 3600));
}

static void an_outage_is_reported_even_after_a_blip_of_its_kind(void **state)
{
    struct retry retry = {0};
    assert_true(retry_note_error(&retry, &syncing, 0));
    assert_true(retry_note_success(&retry));
    unsigned lines = 0;
    for (unsigned now = 1; now < 100; now++)
        lines += retry_note_error(&retry, &syncing, now);
    assert_int_equal(lines, 1);
}

static void a_stale_cookie_as_the_node_starts_is_tolerated(void **state)
{
    struct retry retry = {0};
    for (unsigned now = 0; now < 10; now++)
        retry_note_error(&retry, &refused, now);
    retry_note_error(&retry, &denied, 10);
    assert_int_equal(retry_judge(&retry, &denied, 0, false, 10), EXIT_DONE);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(mine_gives_up_only_at_the_start_and_only_on_what_cannot_pass_unaided),
        cmocka_unit_test(generate_waits_for_a_sync_but_not_for_ever_for_a_failing_node),
        cmocka_unit_test(an_outage_is_reported_even_after_a_blip_of_its_kind),
        cmocka_unit_test(a_stale_cookie_as_the_node_starts_is_tolerated),
        cmocka_unit_test(a_flapping_node_gets_one_line_for_each_error),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
