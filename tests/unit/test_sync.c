#include "src/node/sync.h"
#include "tests/unit/support.h"

static const struct block_chain chain = {.network = BLOCK_MAIN, .check_sync = true, .spacing = 75};

static enum sync_state judge(struct sync_progress *progress, const struct rpc_identity *node,
                             double now)
{
    struct error why;
    sync_note_height(progress, node->tip.height, now);
    return sync_judge(progress, &why, &chain, node, now);
}

static void a_node_is_waited_for_as_long_as_its_height_rises(void **state)
{
    struct sync_progress progress = {0};
    struct rpc_identity node = {.blocks_missing = 500};
    for (unsigned minute = 1; minute < 1000; minute++, node.tip.height++)
        assert_int_equal(judge(&progress, &node, 60 * minute), SYNC_BEHIND);
}

static void one_that_stands_behind_its_headers_is_mined_but_doubted(void **state)
{
    struct sync_progress progress = {0};
    struct rpc_identity node = {.blocks_missing = 5};
    assert_int_equal(judge(&progress, &node, 1), SYNC_BEHIND);
    assert_int_equal(judge(&progress, &node, 120), SYNC_BEHIND);
    assert_int_equal(judge(&progress, &node, 121), SYNC_DOUBTFUL);
    node.blocks_missing = 0;
    assert_int_equal(judge(&progress, &node, 122), SYNC_LEVEL);
}

static void no_time_out_ends_the_wait_for_a_node_that_says_it_is_syncing(void **state)
{
    struct sync_progress progress = {0};
    const struct rpc_identity node = {.lag = {"downloading"}};
    assert_int_equal(judge(&progress, &node, 1), SYNC_BEHIND);
    assert_int_equal(judge(&progress, &node, 1e7), SYNC_BEHIND);
}

static void a_main_network_without_a_block_for_thirty_spacings_is_doubted(void **state)
{
    struct sync_progress progress = {0};
    struct rpc_identity node = {0};
    assert_int_equal(judge(&progress, &node, 1), SYNC_LEVEL);
    assert_int_equal(judge(&progress, &node, 30 * 75), SYNC_LEVEL);
    assert_int_equal(judge(&progress, &node, 30 * 75 + 2), SYNC_DOUBTFUL);
    node.tip.height++;
    assert_int_equal(judge(&progress, &node, 30 * 75 + 3), SYNC_LEVEL);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_node_is_waited_for_as_long_as_its_height_rises),
        cmocka_unit_test(one_that_stands_behind_its_headers_is_mined_but_doubted),
        cmocka_unit_test(no_time_out_ends_the_wait_for_a_node_that_says_it_is_syncing),
        cmocka_unit_test(a_main_network_without_a_block_for_thirty_spacings_is_doubted),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
