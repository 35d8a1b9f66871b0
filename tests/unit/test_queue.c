/* The submit queue, on a clock of the test's own. */
#include "src/submit/queue.h"
#include "tests/unit/support.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    NODES = 3,
    BLOCKS = 60, /* more than the queue keeps once they are settled */
    TIMEOUT = 30,
};

static struct queue queue;
static unsigned verdicts[BLOCKS + 1];
static enum block_state states[BLOCKS + 1];

static struct block_id id_of(unsigned number)
{
    struct block_id id = {.bytes[31] = 1};
    block_store32(id.bytes, number);
    return id;
}

static void on_news(void *context, const struct submit_news *news)
{
    verdicts[news->block->height] += news->before == BLOCK_PENDING;
    states[news->block->height] = news->outcome->state;
}

static void start(size_t node_count)
{
    for (struct queue_entry *entry; (entry = TAILQ_FIRST(&queue.entries));) {
        TAILQ_REMOVE(&queue.entries, entry, link);
        found_block_release(entry->block);
        free(entry);
    }
    memset(verdicts, 0, sizeof verdicts);
    memset(states, 0, sizeof states);
    queue_init(&queue, node_count, on_news, NULL);
}

/* A block's number is its height. */
static void add(unsigned number, unsigned parent, enum queue_finder finder, enum block_state state,
                double now)
{
    struct found_block *block = found_block_new();
    block->id = id_of(number);
    block->parent = id_of(parent);
    block->height = number;
    assert_true(queue_add(&queue, block, &(struct outcome){.state = state}, finder, 0, now));
    found_block_release(block);
}

/* The number of the block that node 0 gets now, or 0. */
static unsigned next(struct attempt *attempt, double now)
{
    double due;
    return queue_next(&queue, attempt, &due, 0, now) ? attempt->block->height : 0;
}

static void answer(const struct attempt *attempt, enum rpc_verdict verdict, double now)
{
    queue_report(&queue, attempt, &(struct answer){ANSWER_VERDICT, verdict}, now);
}

/* As on Pirate, where a reward matures after one block. */
static void a_matured_block_is_followed_until_it_is_100_deep(void **state)
{
    static const struct {
        struct rpc_place place;
        enum block_state state;
    } audits[] = {
        {{.standing = RPC_ON_CHAIN, .confirmations = 2}, BLOCK_MATURED},
        {{.standing = RPC_DISPLACED}, BLOCK_ORPHANED},
        {{.standing = RPC_ON_CHAIN, .confirmations = 100}, BLOCK_MATURED},
        {{.standing = RPC_ON_CHAIN, .confirmations = 101}, BLOCK_MATURED},
    };
    struct attempt attempt;
    start(1);
    add(1, 0, QUEUE_EARLIER_RUN, BLOCK_ACCEPTED, 1);
    for (size_t i = 0; i < COUNT_OF(audits); i++) {
        queue_audit(&queue, 0);
        assert_true(next(&attempt, 1) && attempt.is_audit);
        queue_report_audit(&queue, &attempt, &audits[i].place, 1, 1);
        assert_int_equal(states[1], audits[i].state);
    }
    queue_audit(&queue, 0);
    assert_int_equal(next(&attempt, 1), 0);
}

static void a_new_block_goes_at_once_beside_old_ones_that_hang(void **state)
{
    struct attempt old[3];
    struct attempt new;
    start(1);
    for (unsigned i = 1; i <= 3; i++)
        add(i, 100 + i, QUEUE_EARLIER_RUN, BLOCK_PENDING, 1);
    assert_int_equal(next(&old[0], 1), 1);
    assert_int_equal(next(&old[1], 1), 0);
    assert_int_equal(next(&old[1], 2), 2);
    assert_int_equal(next(&old[2], 3), 0);
    add(4, 200, QUEUE_DEVICE, BLOCK_PENDING, 3);
    assert_int_equal(next(&new, 3), 4);

    /* So does an old one that would extend the node's chain. */
    struct block_id tip = id_of(103);
    queue_note_tip(&queue, 0, &tip);
    assert_int_equal(next(&old[2], 3), 3);
    answer(&new, RPC_ACCEPTED, 4);
    for (size_t i = 0; i < COUNT_OF(old); i++)
        answer(&old[i], RPC_ORPHANED, 4);
}

static void a_block_waits_for_its_parent_but_not_for_long(void **state)
{
    struct attempt parent;
    struct attempt child;
    start(1);
    add(1, 0, QUEUE_DEVICE, BLOCK_PENDING, 1);
    add(2, 1, QUEUE_DEVICE, BLOCK_PENDING, 1);
    assert_int_equal(next(&parent, 1), 1);
    assert_int_equal(next(&child, 1), 0);
    assert_int_equal(next(&child, 1.25), 2);
    assert_true(queue_holds(&queue, &child.block->parent, 2));
    struct block_id held = child.block->parent;
    answer(&parent, RPC_ACCEPTED, 2);
    answer(&child, RPC_ACCEPTED, 2);
    assert_false(queue_holds(&queue, &held, 2));
}

static void a_block_rejected_without_a_reason_may_still_be_accepted(void **state)
{
    struct attempt attempt;
    start(1);
    add(1, 0, QUEUE_DEVICE, BLOCK_PENDING, 1);
    for (unsigned now = 1; now < 100; now++)
        if (next(&attempt, now))
            answer(&attempt, RPC_UNEXPLAINED, now);
    assert_int_equal(states[1], BLOCK_REJECTED);
    assert_int_equal(next(&attempt, 110), 1);
    answer(&attempt, RPC_ACCEPTED, 110);
    assert_int_equal(states[1], BLOCK_ACCEPTED);
}

static void an_earlier_runs_rejection_is_tried_once_more_while_the_height_is_open(void **state)
{
    const struct rpc_place open = {.standing = RPC_VACANT};
    struct attempt attempt;
    start(1);
    add(1, 0, QUEUE_EARLIER_RUN, BLOCK_REJECTED, 1);
    for (unsigned audit = 0; audit < 2; audit++) {
        queue_audit(&queue, 0);
        assert_true(next(&attempt, 1) && attempt.is_audit);
        queue_report_audit(&queue, &attempt, &open, 100, 1);
        assert_int_equal(next(&attempt, 1), audit == 0);
        if (audit == 0)
            answer(&attempt, RPC_REJECTED, 1);
    }
}

/* Nodes that answer at random, or never. */
struct network {
    struct call {
        struct attempt attempt;
        double end;
    } calls[NODES * BLOCKS];
    size_t call_count;
    bool has_heard[BLOCKS + 1]; /* a verdict, from any node */
    bool has_judged[BLOCKS + 1][NODES];
    bool was_tried[BLOCKS + 1][NODES];
    bool hangs[BLOCKS + 1]; /* every call for it runs to the timeout */
};

static void begin_calls(struct network *network, bool is_calm, double now)
{
    for (size_t node = 0; node < queue.node_count; node++) {
        struct attempt attempt;
        for (double due; queue_next(&queue, &attempt, &due, node, now);) {
            unsigned number = attempt.block->height;
            for (size_t i = 0; i < network->call_count; i++)
                assert_false(network->calls[i].attempt.node == node &&
                             network->calls[i].attempt.block == attempt.block);
            assert_false(network->has_judged[number][node]);
            network->was_tried[number][node] = true;
            bool hangs = network->hangs[number] || (!is_calm && test_random() % 10 == 0);
            network->calls[network->call_count++] =
                (struct call){attempt, now + (hangs ? TIMEOUT : 0)};
        }
    }
}

static void end_calls(struct network *network, bool is_calm, double now)
{
    static const struct answer answers[] = {
        {ANSWER_VERDICT, RPC_ACCEPTED},
        {ANSWER_VERDICT, RPC_ORPHANED},
        {ANSWER_VERDICT, RPC_REJECTED},
        {ANSWER_NONE},
        {ANSWER_NOT_SENT},
        {ANSWER_FOREIGN},
        {ANSWER_OFF_CHAIN, RPC_ACCEPTED},
        {ANSWER_VERDICT, RPC_PREMATURE},
    };
    for (size_t i = network->call_count; i-- > 0;) {
        struct call call = network->calls[i];
        if (call.end > now)
            continue;
        network->calls[i] = network->calls[--network->call_count];
        unsigned number = call.attempt.block->height;
        size_t choice =
            network->hangs[number] ? 3 : test_random() % (is_calm ? 3 : COUNT_OF(answers));
        network->has_heard[number] |= choice < 3;
        network->has_judged[number][call.attempt.node] = choice < 3;
        queue_report(&queue, &call.attempt, &answers[choice], now);
    }
}

static void check_none_is_dropped_or_counted_twice(const struct network *network, unsigned added)
{
    uint64_t counts[BLOCK_STATES] = {0};
    for (unsigned number = 1; number <= added; number++) {
        struct block_id id = id_of(number);
        assert_in_range(verdicts[number], 0, network->has_heard[number]);
        assert_true(verdicts[number] || queue_find(&queue, &id));
        counts[states[number]]++;
    }
    assert_memory_equal(counts, queue.counts, sizeof counts);
}

static void no_block_is_dropped_counted_twice_or_starved(void **state)
{
    static struct network network;
    for (unsigned round = 0; round < 10; round++) {
        network = (struct network){0};
        start(1 + test_random() % NODES);
        unsigned added = 0;
        for (unsigned tick = 1; tick < 6000; tick++) {
            double now = tick / 2.0;
            if (added < BLOCKS && test_random() % 3 == 0) {
                bool is_new = test_random() % 2;
                bool is_child = test_random() % 2;
                added++;
                network.hangs[added] = added <= 3;
                add(added, is_child ? added - 1 : 100 + added,
                    is_new ? QUEUE_DEVICE : QUEUE_EARLIER_RUN, BLOCK_PENDING, now);
                begin_calls(&network, false, now);
                for (size_t node = 0; is_new && !is_child && node < queue.node_count; node++)
                    assert_true(network.was_tried[added][node]);
            }
            begin_calls(&network, now > 200, now);
            end_calls(&network, now > 200, now);
            queue_tick(&queue, now);
            check_none_is_dropped_or_counted_twice(&network, added);
        }
        for (unsigned number = 1; number <= BLOCKS; number++) {
            assert_int_equal(verdicts[number], !network.hangs[number]);
            for (size_t node = 0; node < queue.node_count; node++)
                assert_true(network.was_tried[number][node]);
        }
        end_calls(&network, true, INFINITY);
    }
    start(1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_matured_block_is_followed_until_it_is_100_deep),
        cmocka_unit_test(a_new_block_goes_at_once_beside_old_ones_that_hang),
        cmocka_unit_test(a_block_waits_for_its_parent_but_not_for_long),
        cmocka_unit_test(a_block_rejected_without_a_reason_may_still_be_accepted),
        cmocka_unit_test(an_earlier_runs_rejection_is_tried_once_more_while_the_height_is_open),
        cmocka_unit_test(no_block_is_dropped_counted_twice_or_starved),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
