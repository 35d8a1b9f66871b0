/* Wagner's algorithm for Equihash; docs/equihash.md explains the design. A batch runs `stage_0` to
 * `stage_K`, `sift`, `trace` for levels K - 1 to 1, and `report`. It has no need of `stage_0` if
 * the stages of the batch before have hashed its tiles. Each launch has the groups of lane 0, then
 * those of lane 1, and so on. */
#include "gpu/kernels/equihash/join.h"
#include "gpu/kernels/equihash/leaves.h"
#include "gpu/kernels/equihash/match.h"
#include "gpu/kernels/equihash/trace.h"

#define SIFT_GROUPS (CANDIDATES / SIFT_THREADS)
#define TRACE_GROUPS (SURVIVORS * SOLUTION_INDICES / 2 / TRACE_THREADS)

/* The hash needs more registers than two large groups would leave it. */
DEVICE bool can_hash(u32 stage)
{
    return MAY_HASH(stage) && THREADS * GROUPS(stage) <= 1024;
}

/* A group that hashes during a stage has that stage's share of a multiprocessor. */
DEVICE u32 hashing_planes(u32 stage)
{
    if (stage == 0)
        return planes_in(0);
    return GREATER(1, LESSER(JOIN_PLANES, PLANES_AMONG(GROUPS(stage), 0)));
}

DEVICE void describe_launch(GLOBAL struct equihash_launch *launch, u32 groups, u32 threads,
                            u32 shared_bytes)
{
    launch->groups = groups;
    launch->threads = threads;
    launch->shared_bytes = shared_bytes;
}

KERNEL(1) void describe(GLOBAL struct equihash_layout *layout)
{
    layout->lanes = LANES;
    layout->state_bytes = sizeof(struct lane_state);
    layout->bucket_bytes = MEAN_BUCKET * ITEM_WORDS(0) * 4;
    for (u32 level = 0; level < EQ_K; level++) {
        layout->item_bytes[level] = item_bytes(level);
        layout->level_bytes[level] = level_bytes(level);
    }
    for (u32 stage = 0; stage <= EQ_K; stage++) {
        u32 bytes = shared_bytes(planes_in(stage), stage);
        if (can_hash(stage)) {
            layout->last_hashing_stage = stage;
            bytes = max(bytes, shared_bytes(hashing_planes(stage), 0));
        }
        describe_launch(&layout->stages[stage], BUCKETS, THREADS, bytes);
    }
    describe_launch(&layout->sift, SIFT_GROUPS, SIFT_THREADS, 0);
    describe_launch(&layout->trace, TRACE_GROUPS, TRACE_THREADS, 0);
    describe_launch(&layout->report, SURVIVORS, TRACE_THREADS, sizeof(struct tree));
}

/* Of a tile or a bucket. */
DEVICE u32 lane_of(u32 number)
{
    return LANES > 1 ? number / BUCKETS : 0;
}

DEVICE void hash_tile(SHARED struct shared *shared, GLOBAL struct lane_state *states,
                      GLOBAL u8 *items, GLOBAL u8 *levels, const struct equihash_job *job,
                      u32 number, u32 stage)
{
    u32 lane = lane_of(number), tile = number % BUCKETS;
    struct group group = {shared, states[lane].overflow[1][tile], 0, hashing_planes(stage) - 1};
    make_leaves(group, arrays_of_lane(items, levels, lane, 0), job, lane, tile);
}

DEVICE void run_bucket(SHARED struct shared *shared, GLOBAL struct lane_state *states,
                       GLOBAL u8 *to_items, GLOBAL u8 *to_levels, GLOBAL u8 *from_items,
                       GLOBAL u8 *from_levels, u32 read_ahead_distance, u32 number, u32 stage)
{
    u32 lane = lane_of(number), bucket = number % BUCKETS;
    GLOBAL struct lane_state *state = states + lane;
    struct group group = {shared, state->overflow[0][bucket], stage, planes_in(stage) - 1};
    struct arrays from = arrays_of_lane(from_items, from_levels, lane, stage - 1);
    if (stage == 1 && bucket == 0 && thread_index() == 0)
        state->candidate_count = state->survivor_count = 0;
    if (stage < EQ_K)
        join_bucket(group, arrays_of_lane(to_items, to_levels, lane, stage), from, bucket,
                    read_ahead_distance);
    else
        match_bucket(group, state, from, bucket);
}

/* How many of the first `groups` groups hash. */
DEVICE u32 tiles_among(const struct equihash_plan *plan, u32 groups, u32 stage)
{
    if (stage == 0)
        return groups;
    if (!can_hash(stage))
        return 0;
    return min(groups * plan->hashing_share >> EQUIHASH_SHARE_BITS, plan->tiles);
}

/* A kernel for each stage, so that each has the registers and the shared memory of its own items.
 * `next` and its two buffers are those of the batch that is being hashed. */
#define DEFINE_STAGE(stage)                                                                        \
    KERNEL_FITTING(THREADS, GROUPS(stage))                                                         \
    void stage_##stage(GLOBAL struct lane_state *states, GLOBAL u8 *to_items,                      \
                       GLOBAL u8 *to_levels, GLOBAL u8 *from_items, GLOBAL u8 *from_levels,        \
                       GLOBAL u8 *next_items, GLOBAL u8 *next_levels, struct equihash_job next,    \
                       struct equihash_plan plan, SHARED_PARAMETER)                                \
    {                                                                                              \
        u32 tiles = tiles_among(&plan, group_index(), stage);                                      \
        if ((stage) == 0 || tiles_among(&plan, group_index() + 1, stage) > tiles)                  \
            hash_tile(SHARED_MEMORY(struct shared), states, next_items, next_levels, &next,        \
                      plan.first_tile + tiles, stage);                                             \
        else                                                                                       \
            run_bucket(SHARED_MEMORY(struct shared), states, to_items, to_levels, from_items,      \
                       from_levels, plan.read_ahead, group_index() - tiles, stage);                \
    }

DEFINE_STAGE(0)
DEFINE_STAGE(1)
DEFINE_STAGE(2)
DEFINE_STAGE(3)
DEFINE_STAGE(4)
DEFINE_STAGE(5)
#if EQ_K >= 7
DEFINE_STAGE(6)
DEFINE_STAGE(7)
#endif
#if EQ_K >= 9
DEFINE_STAGE(8)
DEFINE_STAGE(9)
#endif

KERNEL(SIFT_THREADS)
void sift(GLOBAL struct lane_state *states, GLOBAL u8 *levels,
          GLOBAL struct equihash_results *results)
{
    u32 lane = group_index() / SIFT_GROUPS;
    u32 number = group_index() % SIFT_GROUPS * SIFT_THREADS + thread_index();
    if (lane == 0 && number == 0)
        results->count = 0;
    if (number < states[lane].candidate_count)
        sift_candidate(states + lane, kept_of_lane(levels, lane, EQ_K - 1), number);
}

/* A thread for each of the survivors' items in the level. */
KERNEL(TRACE_THREADS)
void trace(GLOBAL struct lane_state *states, GLOBAL u8 *levels, GLOBAL u8 *levels_below, u32 level)
{
    u32 lane = group_index() / TRACE_GROUPS;
    u32 paths = (group_index() % TRACE_GROUPS * TRACE_THREADS + thread_index()) << level;
    u32 survivor = paths / SOLUTION_INDICES;
    if (survivor < min(states[lane].survivor_count, (u32)SURVIVORS))
        trace_item(states[lane].ancestors[survivor], kept_of_lane(levels, lane, level),
                   kept_of_lane(levels_below, lane, level - 1), paths % SOLUTION_INDICES, level);
}

KERNEL(TRACE_THREADS)
void report(GLOBAL const struct lane_state *states, GLOBAL u8 *levels,
            GLOBAL struct equihash_results *results, struct equihash_job job, SHARED_PARAMETER)
{
    u32 lane = group_index() / SURVIVORS, survivor = group_index() % SURVIVORS;
    if (survivor < states[lane].survivor_count)
        report_survivor(SHARED_MEMORY(struct tree), results, states[lane].ancestors[survivor],
                        kept_of_lane(levels, lane, 0), &job, lane);
}
