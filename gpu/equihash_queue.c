/* Queues Equihash batches on a device's streams, and collects their results.
 *
 * To overlap, a stream holds back its newest batch until it is given another, whose
 * hashing then goes into the same launches. A batch that is collected before that runs alone. */
#include "gpu/equihash.h"

#include "block/bytes.h"
#include "gpu/midstate.h"

#include <sys/param.h>

#define LAUNCH(search, stream, kernel, groups, ...)                                                \
    (search)->context->backend->launch((search)->context, stream, &(search)->kernel, groups,       \
                                       (struct gpu_argument[]){__VA_ARGS__},                       \
                                       COUNT_OF(((struct gpu_argument[]){__VA_ARGS__})))

enum {
    /* Buckets that are read ahead get a twelfth of the cache, which also holds those in use and the
     * tiles being written. A cell lies some way from where it is expected, so that a short distance
     * would mostly fetch what has been read already. */
    CACHE_PARTS = 12,
    READ_AHEAD_MIN = 8,
};

void equihash_use_variant(struct equihash *search, unsigned variant)
{
    /* One batch is queued behind those that run, so that the host may be slow to wake. */
    unsigned streams = equihash_streams(variant);
    search->variant = variant;
    search->next_stream = 0;
    search->base.shape.depth = streams + 1 + (variant & EQUIHASH_OVERLAP ? streams : 0);
}

uint32_t equihash_read_ahead(const struct equihash *search)
{
    const struct gpu_context *context = search->context;
    uint64_t held = context->l2_bytes / CACHE_PARTS / search->layout.bucket_bytes;
    uint64_t distance = MIN(held, MAX(context->units / 4, READ_AHEAD_MIN));
    return distance < READ_AHEAD_MIN ? 0 : (uint32_t)distance;
}

/* The hashing stages share the tiles equally. A tile takes longer than a bucket, so the last
 * sixteenth of the buckets has none among it, lest the launch wait for one. */
static struct equihash_plan plan_stage(const struct equihash *search, unsigned stage,
                                       uint32_t buckets, uint32_t tiles)
{
    struct equihash_plan plan = {
        .read_ahead = search->variant & EQUIHASH_READ_AHEAD ? equihash_read_ahead(search) : 0};
    unsigned last = search->layout.last_hashing_stage;
    if (tiles == 0 || stage < EQUIHASH_FIRST_HASHING_STAGE || stage > last)
        return plan;
    unsigned turn = stage - EQUIHASH_FIRST_HASHING_STAGE,
             turns = last + 1 - EQUIHASH_FIRST_HASHING_STAGE;
    plan.first_tile = tiles * turn / turns;
    plan.tiles = tiles * (turn + 1) / turns - plan.first_tile;
    plan.hashing_share =
        howmany(plan.tiles << EQUIHASH_SHARE_BITS, plan.tiles + buckets - buckets / 16);
    return plan;
}

static void queue_stage(const struct equihash *search, unsigned number, unsigned stage,
                        const struct equihash_batch *joined, const struct equihash_batch *hashed)
{
    const struct equihash_stream *stream = &search->streams[number];
    uint32_t per_lane = search->layout.stages[stage].groups, buckets = joined->lanes * per_lane;
    struct equihash_plan plan = plan_stage(search, stage, buckets, hashed->lanes * per_lane);
    unsigned to = MIN(stage, search->pow.algorithm->k - 1), from = stage ? stage - 1 : 0;
    struct gpu_buffer from_levels = from ? stream->levels[from] : joined->leaves;
    LAUNCH(search, number, stages[stage], buckets + plan.tiles, GPU_ARGUMENT(stream->states),
           GPU_ARGUMENT(stream->items[to]), GPU_ARGUMENT(stream->levels[to]),
           GPU_ARGUMENT(stream->items[from]), GPU_ARGUMENT(from_levels),
           GPU_ARGUMENT(stream->items[0]), GPU_ARGUMENT(hashed->leaves), GPU_ARGUMENT(hashed->job),
           GPU_ARGUMENT(plan));
}

static void queue_trace(const struct equihash *search, unsigned number,
                        const struct equihash_batch *batch)
{
    const struct equihash_stream *stream = &search->streams[number];
    const struct equihash_layout *layout = &search->layout;
    struct gpu_argument states = GPU_ARGUMENT(stream->states);
    uint32_t top = search->pow.algorithm->k - 1;
    LAUNCH(search, number, sift, batch->lanes * layout->sift.groups, states,
           GPU_ARGUMENT(stream->levels[top]), GPU_ARGUMENT(stream->results));
    for (uint32_t level = top; level > 0; level--) {
        struct gpu_buffer below = level > 1 ? stream->levels[level - 1] : batch->leaves;
        LAUNCH(search, number, trace, batch->lanes * layout->trace.groups, states,
               GPU_ARGUMENT(stream->levels[level]), GPU_ARGUMENT(below), GPU_ARGUMENT(level));
    }
    LAUNCH(search, number, report, batch->lanes * layout->report.groups, states,
           GPU_ARGUMENT(batch->leaves), GPU_ARGUMENT(stream->results), GPU_ARGUMENT(batch->job));
}

/* Queues the stream's waiting batch, and with it the hashing of `next`, if any. */
static bool finish_waiting(struct equihash *search, struct error *error, unsigned number,
                           const struct equihash_batch *next)
{
    struct gpu_context *context = search->context;
    struct equihash_stream *stream = &search->streams[number];
    struct equihash_batch batch = stream->waiting;
    stream->waiting = next ? *next : (struct equihash_batch){.leaves = batch.leaves};
    if (!batch.is_hashed)
        queue_stage(search, number, 0, &batch, &batch);
    for (unsigned stage = 1; stage <= search->pow.algorithm->k; stage++)
        queue_stage(search, number, stage, &batch, &stream->waiting);
    queue_trace(search, number, &batch);
    context->backend->download(context, number, search->results[batch.slot], stream->results, 0,
                               equihash_results_size(search, search->base.shape.batch));
    return context->backend->mark(context, error, number, batch.slot);
}

static struct equihash_job make_job(const struct equihash *search, const struct gpu_batch *batch)
{
    struct equihash_job job = {.tail = block_load64(batch->input + BLAKE2B_BLOCK_SIZE),
                               .first_nonce = gpu_first_nonce(batch, EQUIHASH_INPUT_SIZE),
                               .capacity = equihash_capacity(search->base.shape.batch)};
    gpu_equihash_midstate(job.midstate, &search->pow, batch->input);
    return job;
}

bool equihash_submit(struct gpu_search *base, struct error *error, unsigned slot,
                     const struct gpu_batch *batch)
{
    struct equihash *search = (struct equihash *)base;
    unsigned number = search->next_stream;
    struct equihash_stream *stream = &search->streams[number];
    search->next_stream = (number + 1) % equihash_streams(search->variant);
    struct equihash_batch next = {.job = make_job(search, batch),
                                  .lanes = batch->count,
                                  .slot = slot,
                                  .leaves = stream->spare_leaves,
                                  .is_hashed = stream->waiting.lanes > 0};
    stream->spare_leaves = stream->levels[0];
    stream->levels[0] = next.leaves;
    if (next.is_hashed)
        return finish_waiting(search, error, number, &next);

    stream->waiting = next;
    return search->variant & EQUIHASH_OVERLAP ? gpu_context_ok(search->context, error)
                                              : finish_waiting(search, error, number, NULL);
}

/* The streams take turns, so the waiting batches are the newest. */
unsigned equihash_withdraw(struct gpu_search *base)
{
    struct equihash *search = (struct equihash *)base;
    unsigned count = 0;
    for (unsigned number = 0; number < equihash_streams(search->variant); number++) {
        count += search->streams[number].waiting.lanes > 0;
        search->streams[number].waiting.lanes = 0;
    }
    return count;
}

bool equihash_collect(struct gpu_search *base, struct gpu_results *results, struct error *error,
                      unsigned slot)
{
    struct equihash *search = (struct equihash *)base;
    for (unsigned number = 0; number < equihash_streams(search->variant); number++) {
        const struct equihash_batch *waiting = &search->streams[number].waiting;
        if (waiting->lanes && waiting->slot == slot && !finish_waiting(search, error, number, NULL))
            return false;
    }
    if (!search->context->backend->wait(search->context, error, slot))
        return false;
    const struct equihash_results *staged = search->results[slot];
    uint32_t room = equihash_capacity(base->shape.batch);
    results->count = MIN(staged->count, room);
    results->nonces = (const uint32_t *)(staged + 1);
    results->solutions = (const uint8_t *)(results->nonces + room);
    return true;
}
