/* The thread pool, with an engine that only keeps count. */
#include "tests/unit/support.h"

#include "gpu/cpu/pool.h"

#include <stdlib.h>
#include <unistd.h>

enum {
    SEATS = 3,
    PIECES = 40,
    DEPTH = 5,
    ENDLESS = 1000000, /* a batch of this count has one step, which never ends by itself */
};

/* A batch has as many steps as nonces. Each step that was whole before the next began is a find. */
struct tally {
    struct cpu_work *work;
    atomic_uint next_piece;
    unsigned runs[SEATS], pieces[SEATS];
};

static atomic_uint endless_tasks;

static void *tally_create(const struct cpu_plan *plan)
{
    (void)plan;
    return calloc(1, sizeof(struct tally));
}

static bool tally_begin(void *workspace, struct cpu_work *work, unsigned step)
{
    struct tally *tally = workspace;
    unsigned pieces = 0, tasks_run_once = 0;
    for (unsigned task = 0; task < SEATS; task++) {
        pieces += tally->pieces[task];
        tasks_run_once += tally->runs[task] == 1;
    }
    if (step > 0 && pieces == PIECES && tasks_run_once == SEATS)
        cpu_work_add(work, &work->first_nonce, NULL, 1);
    *tally = (struct tally){.work = work};
    return step < work->batch.count;
}

static void tally_run(void *workspace, unsigned task)
{
    struct tally *tally = workspace;
    bool endless = tally->work->batch.count == ENDLESS;
    endless_tasks += endless;
    tally->runs[task]++;
    uint32_t piece;
    while (cpu_work_take(tally->work, &piece, &tally->next_piece, endless ? UINT32_MAX : PIECES)) {
        tally->pieces[task]++;
        if (endless || piece % 16 == 0)
            usleep(1);
    }
}

static struct cpu_pool *make_pool(unsigned threads)
{
    static const struct cpu_engine engine = {
        .create = tally_create, .destroy = free, .begin = tally_begin, .run = tally_run};
    struct cpu_plan plan = {.threads = threads, .workspaces = 2, .tasks = SEATS, .quick = 2};
    plan.pow.algorithm = block_algorithm_find("myr-gr");
    plan.shape.depth = DEPTH;
    struct cpu_pool *pool = cpu_pool_create(&engine, &plan);
    assert_non_null(pool);
    return pool;
}

static void check_steps(unsigned threads)
{
    struct cpu_pool *pool = make_pool(threads);
    struct error error;
    uint32_t counts[DEPTH];
    for (unsigned submitted = 0, collected = 0; collected < 40;) {
        unsigned in_flight = submitted - collected;
        if (in_flight == 0 || (in_flight < DEPTH && test_random() % 3)) {
            struct gpu_batch batch = {.count = 1 + (uint32_t)(test_random() % 4)};
            batch.input[76] = (uint8_t)submitted;
            counts[submitted % DEPTH] = batch.count;
            assert_true(cpu_pool_submit(pool, &error, submitted++ % DEPTH, &batch));
            continue;
        }
        struct gpu_results results;
        assert_true(cpu_pool_collect(pool, &results, &error, collected % DEPTH));
        assert_int_equal(results.count, counts[collected % DEPTH]);
        for (size_t i = 0; i < results.count; i++)
            assert_int_equal(results.nonces[i], collected);
        collected++;
    }
    cpu_pool_destroy(pool);
}

static void each_step_is_whole_before_the_next(void **state)
{
    (void)state;
    check_steps(1);
    check_steps(4);
    check_steps(9);
}

static void closing_abandons_work_in_hand_and_starts_no_more(void **state)
{
    (void)state;
    struct cpu_pool *pool = make_pool(4);
    struct error error;
    for (unsigned slot = 0; slot < DEPTH; slot++)
        assert_true(cpu_pool_submit(pool, &error, slot, &(struct gpu_batch){.count = ENDLESS}));
    while (endless_tasks < 4)
        usleep(100);
    cpu_pool_destroy(pool);
    assert_int_equal(endless_tasks, 4);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_step_is_whole_before_the_next),
        cmocka_unit_test(closing_abandons_work_in_hand_and_starts_no_more),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
