/* The engine for Equihash: sizes the solver, owns its memory and orders its steps. */
#include "gpu/cpu/equihash/solver.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>

enum {
    HUGE_PAGE = 2 << 20,
    TEAM_MAX = 16,
};

/* What suits digits of up to some width. */
static const struct tuning {
    unsigned digit_bits;
    unsigned key_bits; /* a bucket has 2 << key_bits items on average, and must fit the L2 cache */
    unsigned team;     /* threads that share a nonce by choice: it costs traffic between cores */
    unsigned queued;   /* batches that wait, so that no team stands idle */
    uint32_t batch, quick;
} tunings[] = {
    {.digit_bits = 8, .key_bits = 8, .team = 1, .queued = 8, .batch = 128, .quick = 16},
    {.digit_bits = 16, .key_bits = 10, .team = 1, .queued = 8, .batch = 1},
    {.digit_bits = 20, .key_bits = 12, .team = 1, .queued = 1, .batch = 1},
    {.digit_bits = 24, .key_bits = 13, .team = TEAM_MAX, .queued = 0, .batch = 1},
};

static const struct tuning *tuning_for(const struct block_algorithm *algorithm)
{
    const struct tuning *tuning = tunings;
    while (tuning->digit_bits < algorithm->n / (algorithm->k + 1))
        tuning++;
    return tuning;
}

/* The number of pairs goes with the square of the number of items, so chance doubles with each
 * level. This is ten standard deviations over the mean, and a floor for the wild tiny sizes. */
static uint32_t level_capacity(const struct cpu_geometry *geometry, unsigned level)
{
    uint32_t mean = cpu_leaf_count(geometry);
    return mean + ((uint32_t)(6 * sqrt(mean)) << level) + 8192;
}

/* Seven standard deviations more, in whole cache lines of links. */
static uint32_t bucket_capacity(const struct cpu_geometry *geometry, unsigned level)
{
    uint32_t share = level_capacity(geometry, level) >> geometry->bucket_bits;
    return (share + (uint32_t)(7 * sqrt(share))) / 32 * 32;
}

static struct cpu_geometry geometry_for(const struct block_algorithm *algorithm)
{
    struct cpu_geometry geometry = {.n = algorithm->n, .k = algorithm->k};
    geometry.digit_bits = geometry.n / (geometry.k + 1);
    geometry.bucket_bits = geometry.digit_bits - tuning_for(algorithm)->key_bits;
    uint32_t positions = bucket_capacity(&geometry, geometry.k - 1) << geometry.bucket_bits;
    geometry.gap_bits = (unsigned)__builtin_clz(positions);
    return geometry;
}

/* The largest level, and each task's spares and part-filled pages of two levels. */
static uint32_t page_count(const struct cpu_geometry *geometry, unsigned tasks)
{
    uint32_t most = 0;
    for (unsigned level = 0; level < geometry->k; level++) {
        uint32_t per_page = cpu_page_items(cpu_item_size(geometry, level));
        uint32_t pages = level_capacity(geometry, level) / per_page;
        most = MAX(most, pages);
    }
    return 1 + most + tasks * (2 * cpu_bucket_count(geometry) + CPU_SPARES_MAX);
}

/* Deals out one allocation. With no `base` it only adds up the size. */
struct arena {
    uint8_t *base;
    size_t used;
};

static void *carve(struct arena *arena, size_t count, size_t size)
{
    void *start = arena->base ? arena->base + arena->used : NULL;
    arena->used += howmany(count * size, CPU_CACHE_LINE) * CPU_CACHE_LINE;
    return start;
}

static struct cpu_task carve_task(struct arena *arena, const struct cpu_solver *solver)
{
    const struct cpu_geometry *geometry = &solver->geometry;
    struct cpu_task task = {0};
    for (size_t i = 0; i < COUNT_OF(task.ends); i++)
        task.ends[i] = carve(arena, cpu_bucket_count(geometry), sizeof(uint32_t));
    uint32_t slots = bucket_capacity(geometry, geometry->k - 1);
    task.latest = carve(arena, cpu_key_count(geometry), sizeof(uint16_t));
    task.items = carve(arena, slots, CPU_ITEM_SPAN);
    task.pairs = carve(arena, slots, sizeof(uint32_t));
    return task;
}

/* The solver itself starts the arena, so freeing it frees everything. */
static struct cpu_solver *carve_solver(struct arena *arena, const struct cpu_plan *plan)
{
    struct cpu_solver solver = {.plan = plan, .geometry = geometry_for(plan->pow.algorithm)};
    const struct cpu_geometry *geometry = &solver.geometry;
    struct cpu_solver *home = carve(arena, 1, sizeof solver);

    solver.tasks = carve(arena, plan->tasks, sizeof(struct cpu_task));
    for (unsigned i = 0; i < plan->tasks; i++) {
        struct cpu_task task = carve_task(arena, &solver);
        if (home)
            solver.tasks[i] = task;
    }
    for (unsigned level = 0; level < geometry->k; level++) {
        uint32_t slots = bucket_capacity(geometry, level);
        size_t positions = (size_t)slots << geometry->bucket_bits;
        solver.levels[level].slots = slots;
        solver.levels[level].links = carve(arena, positions, CPU_LINK_SIZE);
        solver.levels[level].earlier = carve(arena, positions, sizeof(uint16_t));
    }
    solver.pages.count = page_count(geometry, plan->tasks);
    solver.pages.previous = carve(arena, solver.pages.count, sizeof(uint32_t));
    solver.pages.free = carve(arena, solver.pages.count, sizeof(uint32_t));
    arena->used = howmany(arena->used, CPU_PAGE_SIZE) * CPU_PAGE_SIZE;
    solver.pages.bytes = carve(arena, solver.pages.count + 1, CPU_PAGE_SIZE);
    if (home)
        *home = solver;
    return home;
}

static size_t solver_size(const struct cpu_plan *plan)
{
    struct arena arena = {0};
    carve_solver(&arena, plan);
    return arena.used;
}

static void solver_plan(struct cpu_plan *plan)
{
    const struct tuning *tuning = tuning_for(plan->pow.algorithm);
    struct cpu_geometry geometry = geometry_for(plan->pow.algorithm);
    unsigned largest_team = MIN(TEAM_MAX, cpu_bucket_count(&geometry));
    plan->threads = MIN(plan->threads, GPU_DEPTH_MAX * largest_team);

    /* Each team has a batch, so threads beyond the depth must share even the small nonces. */
    unsigned team = MAX(tuning->team, howmany(plan->threads, GPU_DEPTH_MAX));
    unsigned teams = howmany(plan->threads, team), queued = MIN(teams, tuning->queued);
    plan->workspaces = teams;
    plan->tasks = howmany(plan->threads, teams);
    plan->quick = tuning->quick;
    plan->shape.depth = MIN(teams + queued, GPU_DEPTH_MAX);
    plan->shape.batch = tuning->batch;
    plan->shape.memory_bytes = teams * (uint64_t)solver_size(plan);
}

static void *solver_create(const struct cpu_plan *plan)
{
    size_t size = solver_size(plan);
    void *memory;
    if (posix_memalign(&memory, HUGE_PAGE, size) != 0)
        return NULL;
    /* Items are written to thousands of places at once, which small pages make slow. */
    if (size >= HUGE_PAGE)
        madvise(memory, size, MADV_HUGEPAGE);
    struct cpu_solver *solver = carve_solver(&(struct arena){.base = memory}, plan);
    pthread_mutex_init(&solver->pages.lock, NULL);
    return solver;
}

static void solver_destroy(void *workspace)
{
    struct cpu_solver *solver = workspace;
    pthread_mutex_destroy(&solver->pages.lock);
    free(solver);
}

static bool solver_begin(void *workspace, struct cpu_work *work, unsigned step)
{
    struct cpu_solver *solver = workspace;
    unsigned steps_a_nonce = solver->geometry.k + 1;
    solver->work = work;
    solver->nonce = work->first_nonce + step / steps_a_nonce;
    solver->step = step % steps_a_nonce;
    solver->next_piece = 0;
    if (solver->step == 0)
        cpu_pages_reset(&solver->pages);
    return step / steps_a_nonce < work->batch.count;
}

static void solver_run(void *workspace, unsigned task)
{
    struct cpu_solver *solver = workspace;
    uint32_t *ends = solver->tasks[task].ends[solver->step % 2];
    for (uint32_t bucket = 0; bucket < cpu_bucket_count(&solver->geometry); bucket++)
        ends[bucket] = CPU_CHAIN_EMPTY;
    if (solver->step == 0) {
        solver->tasks[task].spares.count = 0;
        solver->plan->isa->leaves(solver, task);
    } else {
        solver->plan->isa->collide(solver, task);
    }
}

const struct cpu_engine cpu_equihash_engine = {solver_plan, solver_create, solver_destroy,
                                               solver_begin, solver_run};
