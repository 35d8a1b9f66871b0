#include "src/submit/verdict.h"
#include "tests/unit/support.h"

#include <math.h>
#include <string.h>

/* One letter for each node: Accepted, Orphaned, Rejected, Premature, Down, Foreign, or '-' if it
 * has not been tried. The first node is the origin. */
static enum status_block_state decide(const char *nodes)
{
    struct delivery deliveries[8] = {0};
    for (size_t i = 0; nodes[i]; i++) {
        static const char verdicts[] = "AOR??P";
        struct attempt attempt = {.result = nodes[i] == 'F' ? ATTEMPT_FOREIGN : ATTEMPT_SENT};
        if (strchr(verdicts, nodes[i]))
            attempt = (struct attempt){.result = ATTEMPT_VERDICT,
                                       .verdict = strchr(verdicts, nodes[i]) - verdicts};
        if (nodes[i] != '-')
            delivery_record(&deliveries[i], &attempt, 0);
    }
    return delivery_decide(deliveries, strlen(nodes), 0).state;
}

static void whose_verdict_counts(void **state)
{
    static const struct {
        const char *nodes;
        enum status_block_state state;
    } cases[] = {
        {"A-", STATUS_BLOCK_ACCEPTED}, {"RA", STATUS_BLOCK_ACCEPTED}, {"OA", STATUS_BLOCK_ACCEPTED},
        {"R-", STATUS_BLOCK_PENDING},  {"RD", STATUS_BLOCK_REJECTED}, {"DR", STATUS_BLOCK_PENDING},
        {"PR", STATUS_BLOCK_PENDING},  {"FR", STATUS_BLOCK_REJECTED}, {"RO", STATUS_BLOCK_REJECTED},
        {"OR", STATUS_BLOCK_ORPHANED}, {"O-", STATUS_BLOCK_PENDING},  {"F", STATUS_BLOCK_PENDING},
        {"P", STATUS_BLOCK_PENDING},   {"D", STATUS_BLOCK_PENDING},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        if (decide(cases[i].nodes) != cases[i].state)
            fail_msg("%s is not %s", cases[i].nodes, status_block_state_name(cases[i].state));
}

static void without_a_verdict_a_block_is_never_given_up(void **state)
{
    static const struct attempt outcomes[] = {
        {.result = ATTEMPT_SENT},
        {.result = ATTEMPT_NOT_SENT},
        {.result = ATTEMPT_FOREIGN},
        {.result = ATTEMPT_VERDICT, .verdict = RPC_PREMATURE},
    };
    struct delivery delivery = {0};
    for (unsigned i = 0; i < 10000; i++) {
        double now = delivery.due;
        delivery_record(&delivery, &outcomes[test_random() % COUNT_OF(outcomes)], now);
        assert_true(delivery.due > now && delivery.due <= now + 10.001);
        assert_int_equal(delivery_decide(&delivery, 1, 0).state, STATUS_BLOCK_PENDING);
    }
}

static void a_block_that_is_ignored_is_rejected_only_after_a_while(void **state)
{
    for (unsigned has_it = 0; has_it < 2; has_it++) {
        struct attempt ignored = {.result = ATTEMPT_VERDICT,
                                  .verdict = has_it ? RPC_IN_HAND : RPC_UNEXPLAINED,
                                  .reason = {"x"}};
        struct delivery delivery = {.due = 1000};
        double now = 0;
        while (!isinf(delivery.due))
            delivery_record(&delivery, &ignored, now = delivery.due);
        assert_int_equal((int)now, has_it ? 1030 : 1005);
        assert_int_equal(delivery.fate.state, STATUS_BLOCK_REJECTED);
        assert_string_equal(delivery.fate.reason.text, "x");
    }
}

static void a_reward_matures_with_a_hundred_blocks_on_top(void **state)
{
    struct fate earlier = {.state = STATUS_BLOCK_ORPHANED};
    struct rpc_place place = {.standing = RPC_ON_CHAIN, .confirmations = 100};
    assert_int_equal(find_fate(&earlier, &place, 100).state, STATUS_BLOCK_ACCEPTED);
    place.confirmations++;
    assert_int_equal(find_fate(&earlier, &place, 100).state, STATUS_BLOCK_MATURED);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(whose_verdict_counts),
        cmocka_unit_test(without_a_verdict_a_block_is_never_given_up),
        cmocka_unit_test(a_block_that_is_ignored_is_rejected_only_after_a_while),
        cmocka_unit_test(a_reward_matures_with_a_hundred_blocks_on_top),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
