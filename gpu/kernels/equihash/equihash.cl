/* Wagner's algorithm for Equihash; docs/equihash.md explains the design. A batch runs `stage_0`,
 * then `transpose` and the next stage K times, then `sift` and `trace`. Each launch has the groups
 * of lane 0, then those of lane 1, and so on. */
#include "gpu/kernels/equihash/join.h"
#include "gpu/kernels/equihash/leaves.h"
#include "gpu/kernels/equihash/match.h"
#include "gpu/kernels/equihash/trace.h"
#include "gpu/kernels/equihash/transpose.h"

#define TRANSPOSE_GROUPS (SQUARES_ACROSS * SQUARES_ACROSS)
#define SIFT_GROUPS (CANDIDATES / SIFT_THREADS)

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
    layout->item_bytes[0] = LANE_WORDS(0) * sizeof(u32);
    layout->item_bytes[1] = LANE_WORDS(1) * sizeof(u32);
    layout->record_bytes = sizeof(struct record);
    for (u32 stage = 0; stage <= EQ_K; stage++)
        describe_launch(&layout->stages[stage], BUCKETS, THREADS, STAGE_SHARED_BYTES(stage));
    describe_launch(&layout->transpose, TRANSPOSE_GROUPS, TRANSPOSE_THREADS, sizeof(struct square));
    describe_launch(&layout->sift, SIFT_GROUPS, SIFT_THREADS, 0);
    describe_launch(&layout->trace, SURVIVORS, TRACE_THREADS, sizeof(struct tree));
}

KERNEL_FITTING(THREADS, GROUPS(0))
void stage_0(GLOBAL struct record *records, GLOBAL u32 *items,
             GLOBAL struct equihash_results *results, struct equihash_job job, SHARED_PARAMETER)
{
    u32 lane = group_index() / BUCKETS, tile = group_index() % BUCKETS;
    if (tile == 0 && thread_index() == 0)
        records[lane].candidate_count = records[lane].survivor_count = 0;
    if (group_index() == 0 && thread_index() == 0)
        results->count = 0;
    make_leaves(SHARED_MEMORY(struct board), records + lane, items + (u64)lane * LANE_WORDS(0),
                &job, lane, tile);
}

DEVICE void run_stage(SHARED struct board *board, GLOBAL struct record *records, GLOBAL u32 *to,
                      GLOBAL const u32 *from, u32 stage)
{
    u32 lane = group_index() / BUCKETS, bucket = group_index() % BUCKETS;
    to += (u64)lane * LANE_WORDS(stage);
    from += (u64)lane * LANE_WORDS(stage - 1);
    if (stage < EQ_K)
        join_bucket(board, records + lane, to, from, bucket, stage);
    else
        match_bucket(board, records + lane, from, bucket);
}

/* A kernel for each stage, so that each has the registers and the shared memory of its own items.
 */
#define DEFINE_STAGE(stage)                                                                        \
    KERNEL_FITTING(THREADS, GROUPS(stage))                                                         \
    void stage_##stage(GLOBAL struct record *records, GLOBAL u32 *to, GLOBAL const u32 *from,      \
                       SHARED_PARAMETER)                                                           \
    {                                                                                              \
        run_stage(SHARED_MEMORY(struct board), records, to, from, stage);                          \
    }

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

KERNEL(TRANSPOSE_THREADS) void transpose(GLOBAL struct record *records, u32 level, SHARED_PARAMETER)
{
    GLOBAL struct record *record = records + group_index() / TRANSPOSE_GROUPS;
    transpose_square(SHARED_MEMORY(struct square), record, level, group_index() % TRANSPOSE_GROUPS);
}

KERNEL(SIFT_THREADS) void sift(GLOBAL struct record *records)
{
    GLOBAL struct record *record = records + group_index() / SIFT_GROUPS;
    u32 number = group_index() % SIFT_GROUPS * SIFT_THREADS + thread_index();
    if (number < record->candidate_count)
        sift_candidate(record, number);
}

KERNEL(TRACE_THREADS)
void trace(GLOBAL const struct record *records, GLOBAL struct equihash_results *results,
           struct equihash_job job, SHARED_PARAMETER)
{
    u32 lane = group_index() / SURVIVORS, survivor = group_index() % SURVIVORS;
    if (survivor < records[lane].survivor_count)
        trace_survivor(SHARED_MEMORY(struct tree), results, records + lane, &job, lane, survivor);
}
