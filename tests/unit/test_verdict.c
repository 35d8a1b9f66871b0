#include "src/submit/verdict.h"
#include "tests/unit/support.h"

#include <math.h>

static struct answer answer_for(char letter)
{
    switch (letter) {
    case 'A':
        return (struct answer){ANSWER_VERDICT, RPC_ACCEPTED};
    case 'O':
        return (struct answer){ANSWER_VERDICT, RPC_ORPHANED};
    case 'R':
        return (struct answer){ANSWER_VERDICT, RPC_REJECTED};
    case 'P':
        return (struct answer){ANSWER_VERDICT, RPC_PREMATURE};
    case 'S':
        return (struct answer){ANSWER_OFF_CHAIN, RPC_ACCEPTED};
    case 'F':
        return (struct answer){ANSWER_FOREIGN};
    default:
        return (struct answer){ANSWER_NONE};
    }
}

/* One letter for each node: Accepted, Orphaned, Rejected, Premature, accepted on a Stale chain,
 * Foreign, Down, or '-' if it has yet to answer. The first node is the origin. */
static enum block_state decide(const char *nodes, double seconds_later)
{
    struct submission submissions[8] = {0};
    size_t count = 0;
    for (; nodes[count]; count++) {
        struct answer answer = answer_for(nodes[count]);
        if (nodes[count] != '-')
            verdict_record(&submissions[count], &answer, false, 100);
    }
    return verdict_decide(submissions, count, 0, 100 + seconds_later).state;
}

static void whose_verdict_counts(void **state)
{
    static const struct {
        const char *nodes;
        enum block_state state;
    } cases[] = {
        {"A-", BLOCK_ACCEPTED}, {"RA", BLOCK_ACCEPTED}, {"OA", BLOCK_ACCEPTED},
        {"R-", BLOCK_PENDING},  {"RD", BLOCK_REJECTED}, {"DR", BLOCK_PENDING},
        {"PR", BLOCK_PENDING},  {"FR", BLOCK_REJECTED}, {"RO", BLOCK_REJECTED},
        {"OR", BLOCK_ORPHANED}, {"O-", BLOCK_PENDING},  {"F", BLOCK_PENDING},
        {"P", BLOCK_PENDING},   {"D", BLOCK_PENDING},   {"DS", BLOCK_PENDING},
        {"OS", BLOCK_ORPHANED},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        if (decide(cases[i].nodes, 0) != cases[i].state)
            fail_msg("%s is not %s", cases[i].nodes, block_state_name(cases[i].state));
}

static void bad_news_does_not_wait_long_for_a_frozen_node(void **state)
{
    assert_int_equal(decide("O-", 2), BLOCK_ORPHANED);
    assert_int_equal(decide("R-", 2), BLOCK_REJECTED);
    assert_int_equal(decide("-R", 3600), BLOCK_PENDING);
}

static void without_a_verdict_a_block_is_never_given_up(void **state)
{
    struct submission submission = {0};
    for (unsigned i = 0; i < 10000; i++) {
        double now = submission.due;
        struct answer answer = answer_for("PSFD"[test_random() % 4]);
        verdict_record(&submission, &answer, false, now);
        assert_true(submission.due > now && submission.due <= now + 10.001);
        assert_int_equal(verdict_decide(&submission, 1, 0, now).state, BLOCK_PENDING);
    }
}

static void a_premature_block_is_sent_every_second_through_gemlinks_gap(void **state)
{
    struct answer early = answer_for('P');
    struct submission submission = {0};
    while (submission.due < 9) {
        double now = submission.due;
        verdict_record(&submission, &early, false, now);
        assert_true(submission.due <= now + 1.001);
    }
}

static void a_block_that_is_ignored_is_rejected_after_a_while_and_still_sent(void **state)
{
    for (unsigned has_it = 0; has_it < 2; has_it++) {
        struct answer ignored = {ANSWER_VERDICT, has_it ? RPC_IN_HAND : RPC_UNEXPLAINED, {"x"}};
        struct submission submission = {.due = 1000};
        double now = 0;
        while (submission.outcome.state == BLOCK_PENDING)
            verdict_record(&submission, &ignored, false, now = submission.due);
        assert_int_equal((int)now, has_it ? 1030 : 1005);
        assert_int_equal(submission.outcome.state, BLOCK_REJECTED);
        assert_string_equal(submission.outcome.reason.text, "x");
        assert_false(isinf(submission.due));
    }
}

static void a_reward_matures_with_a_hundred_blocks_on_top(void **state)
{
    struct outcome earlier = {.state = BLOCK_ORPHANED};
    struct rpc_place place = {.standing = RPC_ON_CHAIN, .confirmations = 100};
    assert_int_equal(outcome_at(&earlier, &place, 100).state, BLOCK_ACCEPTED);
    place.confirmations++;
    assert_int_equal(outcome_at(&earlier, &place, 100).state, BLOCK_MATURED);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(whose_verdict_counts),
        cmocka_unit_test(bad_news_does_not_wait_long_for_a_frozen_node),
        cmocka_unit_test(without_a_verdict_a_block_is_never_given_up),
        cmocka_unit_test(a_premature_block_is_sent_every_second_through_gemlinks_gap),
        cmocka_unit_test(a_block_that_is_ignored_is_rejected_after_a_while_and_still_sent),
        cmocka_unit_test(a_reward_matures_with_a_hundred_blocks_on_top),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
