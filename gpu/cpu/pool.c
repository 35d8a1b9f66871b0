#include "gpu/cpu/pool.h"

#include "gpu/search_ops.h"

#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

/* A batch in flight. Without a workspace it is waiting for one, or done. */
struct flight {
    struct cpu_work work;
    bool pending;
    void *workspace;
    unsigned step;
    unsigned started, finished; /* tasks of this step */
};

struct cpu_pool {
    const struct cpu_engine *engine;
    struct cpu_plan plan;
    void *workspaces[GPU_DEPTH_MAX];
    atomic_bool closing;

    pthread_mutex_t lock; /* guards what follows, but for the flights' work */
    pthread_cond_t work_ready, batch_done;
    void *idle[GPU_DEPTH_MAX]; /* workspaces, as a stack: the last one used is still in cache */
    unsigned idle_count;
    struct flight flights[GPU_DEPTH_MAX];
    unsigned newest;

    unsigned thread_count; /* only the owner's thread uses these */
    pthread_t threads[];
};

static void begin_step(struct cpu_pool *pool, struct flight *flight, unsigned step)
{
    flight->step = step;
    flight->started = flight->finished = 0;
    if (pool->engine->begin(flight->workspace, &flight->work, step))
        return;
    pool->idle[pool->idle_count++] = flight->workspace;
    flight->workspace = NULL;
    flight->pending = false;
    pthread_cond_signal(&pool->batch_done);
}

static bool wants_task(const struct cpu_pool *pool, const struct flight *flight)
{
    return flight->workspace ? flight->started < pool->plan.tasks
                             : flight->pending && pool->idle_count > 0;
}

static struct flight *oldest_wanting_task(struct cpu_pool *pool)
{
    unsigned depth = pool->plan.shape.depth;
    for (unsigned age = 1; age <= depth; age++) {
        struct flight *flight = &pool->flights[(pool->newest + age) % depth];
        if (wants_task(pool, flight))
            return flight;
    }
    return NULL;
}

static unsigned join_step(struct cpu_pool *pool, struct flight *flight)
{
    if (!flight->workspace) {
        flight->workspace = pool->idle[--pool->idle_count];
        begin_step(pool, flight, 0);
    }
    return flight->started++;
}

/* Releases the lock while the task runs. */
static void run_task(struct cpu_pool *pool, struct flight *flight, unsigned task)
{
    pthread_mutex_unlock(&pool->lock);
    pool->engine->run(flight->workspace, task);
    pthread_mutex_lock(&pool->lock);
    if (++flight->finished == pool->plan.tasks)
        begin_step(pool, flight, flight->step + 1);
}

static void *run_thread(void *argument)
{
    struct cpu_pool *pool = argument;
    /* On Linux this is the thread's own. At the lowest priority a starved batch would look hung. */
    if (pool->plan.is_low_priority)
        setpriority(PRIO_PROCESS, 0, getpriority(PRIO_PROCESS, 0) + 10);
    pthread_mutex_lock(&pool->lock);
    while (!pool->closing) {
        struct flight *flight = oldest_wanting_task(pool);
        if (!flight) {
            pthread_cond_wait(&pool->work_ready, &pool->lock);
            continue;
        }
        unsigned task = join_step(pool, flight);
        if (oldest_wanting_task(pool))
            pthread_cond_broadcast(&pool->work_ready);
        run_task(pool, flight, task);
    }
    pthread_mutex_unlock(&pool->lock);
    return NULL;
}

static bool start_threads(struct cpu_pool *pool, struct error *error)
{
    for (; pool->thread_count < pool->plan.threads; pool->thread_count++) {
        int failure = pthread_create(&pool->threads[pool->thread_count], NULL, run_thread, pool);
        if (failure)
            return error_set(error, "cannot start %u search threads: %s; lower --threads",
                             pool->plan.threads, strerror(failure));
    }
    return true;
}

struct cpu_pool *cpu_pool_create(const struct cpu_engine *engine, const struct cpu_plan *plan)
{
    struct cpu_pool *pool = calloc(1, sizeof *pool + plan->threads * sizeof(pthread_t));
    if (!pool)
        return NULL;
    pool->engine = engine;
    pool->plan = *plan;
    pthread_mutex_init(&pool->lock, NULL);
    pthread_cond_init(&pool->work_ready, NULL);
    pthread_cond_init(&pool->batch_done, NULL);
    for (unsigned i = 0; i < plan->shape.depth; i++) {
        struct cpu_work *work = &pool->flights[i].work;
        work->solution_size = plan->pow.algorithm->solution_size;
        work->abandoned = &pool->closing;
        pthread_mutex_init(&work->lock, NULL);
    }
    for (unsigned i = 0; i < plan->workspaces; i++) {
        pool->workspaces[i] = engine->create(&pool->plan);
        if (!pool->workspaces[i]) {
            cpu_pool_destroy(pool);
            return NULL;
        }
        pool->idle[pool->idle_count++] = pool->workspaces[i];
    }
    return pool;
}

void cpu_pool_destroy(struct cpu_pool *pool)
{
    pthread_mutex_lock(&pool->lock);
    pool->closing = true;
    pthread_cond_broadcast(&pool->work_ready);
    pthread_mutex_unlock(&pool->lock);
    for (unsigned i = 0; i < pool->thread_count; i++)
        pthread_join(pool->threads[i], NULL);

    for (unsigned i = 0; i < pool->plan.workspaces && pool->workspaces[i]; i++)
        pool->engine->destroy(pool->workspaces[i]);
    for (unsigned i = 0; i < pool->plan.shape.depth; i++) {
        struct cpu_work *work = &pool->flights[i].work;
        free(work->nonces);
        free(work->solutions);
        pthread_mutex_destroy(&work->lock);
    }
    pthread_cond_destroy(&pool->batch_done);
    pthread_cond_destroy(&pool->work_ready);
    pthread_mutex_destroy(&pool->lock);
    free(pool);
}

bool cpu_pool_submit(struct cpu_pool *pool, struct error *error, unsigned slot,
                     const struct gpu_batch *batch)
{
    bool quick = batch->count <= pool->plan.quick;
    if (!quick && !start_threads(pool, error))
        return false;

    struct flight *flight = &pool->flights[slot];
    flight->work.batch = *batch;
    flight->work.first_nonce = gpu_first_nonce(batch, pool->plan.pow.algorithm->input_size);
    flight->work.count = 0;

    pthread_mutex_lock(&pool->lock);
    flight->pending = true;
    pool->newest = slot;
    while (quick && wants_task(pool, flight))
        run_task(pool, flight, join_step(pool, flight));
    if (oldest_wanting_task(pool))
        pthread_cond_signal(&pool->work_ready);
    pthread_mutex_unlock(&pool->lock);
    return true;
}

bool cpu_pool_collect(struct cpu_pool *pool, struct gpu_results *results, struct error *error,
                      unsigned slot)
{
    struct flight *flight = &pool->flights[slot];
    pthread_mutex_lock(&pool->lock);
    while (flight->pending)
        pthread_cond_wait(&pool->batch_done, &pool->lock);
    pthread_mutex_unlock(&pool->lock);

    const struct cpu_work *work = &flight->work;
    if (work->out_of_memory)
        return error_set(error, "out of memory for the results of a batch");
    *results = (struct gpu_results){work->count, work->nonces, work->solutions};
    return true;
}
