#include "src/node/failover.h"
#include "tests/unit/support.h"

#include <math.h>

enum {
    NODES = 4,
    LONG_AFTER = 1000, /* seconds: every grace has passed */
};

static struct failover_node mining_at(uint32_t height, double work, double now)
{
    struct failover_node node = {.has_job = true,
                                 .confirmed = now,
                                 .expiry = INFINITY,
                                 .has_tip = true,
                                 .tip = {.height = height, .work = work}};
    block_store32(node.tip.id.bytes, height);
    block_store32(node.tip.id.bytes + 4, (uint32_t)work);
    return node;
}

/* The choice at `now`, if the tips have stood since time 10. */
static size_t choose(struct failover_node *nodes, size_t count, double now)
{
    failover_update(nodes, count, 10);
    return failover_choose(nodes, count, now);
}

static void the_first_node_in_good_standing_is_mined(void **state)
{
    struct failover_node nodes[] = {mining_at(5, 0, 10), mining_at(5, 0, 10)};
    assert_int_equal(choose(nodes, 2, 10), 0);
    nodes[1].confirmed = 12;
    assert_int_equal(choose(nodes, 2, 12), 1);
    assert_int_equal(choose(nodes, 2, 19), 0);
    assert_int_equal(choose(nodes, 2, 21), 1);
    assert_int_equal(choose(nodes, 2, 22), 2);
}

static void a_backup_that_is_behind_is_not_mined_when_the_first_node_stops(void **state)
{
    struct failover_node nodes[] = {mining_at(120, 0, 10), mining_at(20, 0, LONG_AFTER)};
    assert_int_equal(choose(nodes, 2, LONG_AFTER), 2);
    assert_false(failover_may_judge(nodes, 2, 1, 21, LONG_AFTER));
    nodes[1] = mining_at(120, 0, LONG_AFTER);
    assert_int_equal(choose(nodes, 2, LONG_AFTER), 1);
}

static void work_counts_before_height(void **state)
{
    struct failover_node nodes[] = {mining_at(60, 60, 20), mining_at(40, 400, 20)};
    assert_int_equal(choose(nodes, 2, 20), 1);
    nodes[1].tip.work = 0;
    assert_int_equal(choose(nodes, 2, 20), 0);
}

static void a_trailing_node_gets_time_to_catch_up_or_to_object(void **state)
{
    struct failover_node nodes[] = {mining_at(5, 0, 11), mining_at(6, 0, 11)};
    assert_int_equal(choose(nodes, 2, 11), 0);
    nodes[1].is_own_tip = true;
    assert_int_equal(choose(nodes, 2, 11), 1);

    nodes[1] = mining_at(60, 0, 12);
    assert_int_equal(choose(nodes, 2, 12), 2);
    assert_false(failover_may_judge(nodes, 2, 1, 6, 12));
    assert_int_equal(choose(nodes, 2, 10 + FAILOVER_GRACE), 1);
    nodes[1].is_invalid = true;
    assert_int_equal(choose(nodes, 2, 10 + FAILOVER_GRACE), 0);
    nodes[0].has_job = false;
    assert_int_equal(choose(nodes, 2, 10 + FAILOVER_GRACE), 2);
}

static void a_node_that_has_not_answered_is_waited_for_briefly(void **state)
{
    struct failover_node nodes[] = {mining_at(5, 0, 10), {0}};
    nodes[0].first_shown = 10;
    assert_int_equal(choose(nodes, 2, 10), 2);
    assert_int_equal(choose(nodes, 2, 10 + FAILOVER_START), 0);
    nodes[1].has_failed = true;
    assert_int_equal(choose(nodes, 2, 10), 0);
}

static void only_the_best_valid_chain_is_mined_and_none_that_could_be_is_left(void **state)
{
    for (unsigned round = 0; round < 20000; round++) {
        struct failover_node nodes[NODES];
        size_t count = 1 + test_random() % NODES;
        double best = 0;
        for (size_t i = 0; i < count; i++) {
            nodes[i] = mining_at(test_random() % 4, (double)(1 + test_random() % 4),
                                 LONG_AFTER - (double)(test_random() % 12));
            nodes[i].has_job = test_random() % 4;
            nodes[i].is_silent = test_random() % 4 == 0;
            nodes[i].is_invalid = test_random() % 4 == 0;
            best = fmax(best, nodes[i].is_invalid ? 0 : nodes[i].tip.work);
        }
        size_t chosen = choose(nodes, count, LONG_AFTER);
        for (size_t i = 0; i < count; i++) {
            bool is_sound = nodes[i].has_job && !nodes[i].is_invalid && nodes[i].tip.work == best &&
                            nodes[i].confirmed > LONG_AFTER - FAILOVER_LEASE;
            assert_true(is_sound ? chosen < count : chosen != i);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_first_node_in_good_standing_is_mined),
        cmocka_unit_test(a_backup_that_is_behind_is_not_mined_when_the_first_node_stops),
        cmocka_unit_test(work_counts_before_height),
        cmocka_unit_test(a_trailing_node_gets_time_to_catch_up_or_to_object),
        cmocka_unit_test(a_node_that_has_not_answered_is_waited_for_briefly),
        cmocka_unit_test(only_the_best_valid_chain_is_mined_and_none_that_could_be_is_left),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
