#include "src/stratum/pending.h"
#include "tests/unit/support.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    SHARES_MAX = 20000
};

/* A share's difficulty is its number here. */
static struct {
    struct pending pending;
    size_t count;
    unsigned settlings[SHARES_MAX];
    enum stratum_code codes[SHARES_MAX];
} pool;

static void on_settled(void *context, const struct pending_share *share, const char *why)
{
    size_t number = (size_t)share->outcome.difficulty;
    pool.settlings[number]++;
    pool.codes[number] = share->outcome.code;
}

static int set_up(void **state)
{
    memset(&pool, 0, sizeof pool);
    pending_init(&pool.pending, on_settled, NULL);
    return 0;
}

static char *line_for(const char *kind)
{
    char *line;
    assert_true(asprintf(&line, "%" PRIu64 " %s", pool.pending.next_id, kind) > 0);
    return line;
}

static size_t add(bool is_block, bool is_connected, double now)
{
    pending_add(&pool.pending,
                (struct pending_share){.line = is_connected ? line_for("own") : NULL,
                                       .whole_line = is_block ? line_for("whole") : NULL,
                                       .outcome.difficulty = (double)pool.count,
                                       .is_block = is_block},
                now);
    return pool.count++;
}

/* The id of the next line, or 0. It must be of that kind, if one is given. */
static uint64_t take(const char *kind, double now)
{
    char *line = pending_take_line(&pool.pending, now), *rest = NULL;
    uint64_t id = line ? strtoull(line, &rest, 10) : 0;
    if (kind)
        assert_string_equal(line ? rest + 1 : "none", kind);
    free(line);
    return id;
}

static void only_a_block_outlasts_its_connection(void **state)
{
    size_t share = add(false, true, 0), block = add(true, true, 0);
    take("own", 0);
    uint64_t id = take("own", 0);
    pending_disconnect(&pool.pending, 1);
    size_t late_share = add(false, false, 2), late_block = add(true, false, 2);
    assert_int_equal(pool.codes[share], STRATUM_STALE);
    assert_int_equal(pool.codes[late_share], STRATUM_STALE);
    assert_int_equal(pool.pending.count, 2);
    assert_true(pending_silence(&pool.pending, 100) == 0);

    assert_int_equal(take("whole", 100), id);
    uint64_t late_id = take("whole", 100);
    take("none", 100);
    assert_true(pending_silence(&pool.pending, 103) == 3);
    pending_answer(&pool.pending, id, STRATUM_DUPLICATE, "", 104);
    pending_answer(&pool.pending, late_id, STRATUM_OTHER, "", 104);
    assert_int_equal(pool.pending.count, 0);
    assert_int_equal(pool.codes[block], STRATUM_OK);
    assert_int_equal(pool.codes[late_block], STRATUM_STALE);
}

static void a_block_is_given_up_after_four_connections_or_ten_minutes(void **state)
{
    add(true, false, 0);
    for (unsigned i = 0; i < 4; i++) {
        take("whole", i);
        pending_disconnect(&pool.pending, i);
    }
    assert_int_equal(pool.pending.count, 0);

    add(true, false, 10);
    for (unsigned now = 10; now <= 610; now += 5)
        pending_disconnect(&pool.pending, now);
    assert_int_equal(pool.pending.count, 1);
    pending_disconnect(&pool.pending, 611);
    assert_int_equal(pool.pending.count, 0);
}

static void unanswered_shares_leave_room_for_a_block(void **state)
{
    for (size_t i = 0; i < 2 * PENDING_MAX; i++)
        add(false, true, 0);
    assert_int_equal(pool.settlings[add(true, true, 0)], 0);
    pending_disconnect(&pool.pending, 1000);
}

static void later_shares_never_take_a_blocks_place(void **state)
{
    size_t block = add(true, true, 0);
    for (unsigned connection = 0; connection < 3; connection++) {
        for (size_t i = 0; i < PENDING_MAX; i++)
            add(false, true, 0);
        pending_disconnect(&pool.pending, 0);
    }
    assert_int_equal(pool.settlings[block], 0);
    for (size_t i = 0; i < 2 * PENDING_MAX; i++)
        add(true, false, 0);
    pending_answer(&pool.pending, take("whole", 0), STRATUM_OK, "", 0);
    assert_int_equal(pool.codes[block], STRATUM_OK);
    pending_disconnect(&pool.pending, 1000);
}

static void every_share_is_settled_once_whatever_the_pool_does(void **state)
{
    for (double now = 0; pool.count < SHARES_MAX; now += 0.01) {
        uint64_t step = test_random() % 1000;
        if (step < 400)
            add(test_random() % 20 == 0, test_random() % 10, now);
        else if (step < 750)
            take(NULL, now);
        else if (step < 999)
            pending_answer(&pool.pending, pool.pending.next_id - test_random() % 50,
                           test_random() % 2 ? STRATUM_OK : STRATUM_OTHER, "", now);
        else if (test_random() % 4 == 0)
            pending_disconnect(&pool.pending, now);
        assert_true(pool.pending.sent_count <= pool.pending.count);
    }
    pending_disconnect(&pool.pending, 1e9);
    assert_int_equal(pool.pending.count, 0);
    for (size_t i = 0; i < pool.count; i++)
        assert_int_equal(pool.settlings[i], 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(only_a_block_outlasts_its_connection, set_up),
        cmocka_unit_test_setup(a_block_is_given_up_after_four_connections_or_ten_minutes, set_up),
        cmocka_unit_test_setup(unanswered_shares_leave_room_for_a_block, set_up),
        cmocka_unit_test_setup(later_shares_never_take_a_blocks_place, set_up),
        cmocka_unit_test_setup(every_share_is_settled_once_whatever_the_pool_does, set_up),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
