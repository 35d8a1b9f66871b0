/* Decides how many Equihash nonces a device works on at once, and allocates their memory. */
#include "gpu/equihash.h"

#include <inttypes.h>
#include <sys/param.h>

enum {
    MIB = 1 << 20,
    /* A batch with this many groups for each multiprocessor takes a few milliseconds. */
    GROUPS_PER_UNIT = 64,
    /* A nonce has two solutions on average. */
    SPARE_SOLUTIONS = 32,
    SOLUTIONS_PER_LANE = 4,
    /* What overlapping must leave to the driver and to other programs. */
    RESERVE = 192 * MIB,
};

/* The buffers that hold the levels' items in turn. */
enum pool {
    EVEN_LEVELS,
    ODD_LEVELS,
    LEAVES, /* only for overlapping: new leaves are written while later levels are in use */
    POOLS,
};

uint32_t equihash_capacity(uint32_t lanes)
{
    return SPARE_SOLUTIONS + SOLUTIONS_PER_LANE * lanes;
}

size_t equihash_results_size(const struct equihash *search, uint32_t lanes)
{
    return sizeof(struct equihash_results) +
           equihash_capacity(lanes) * (sizeof(uint32_t) + search->pow.algorithm->solution_size);
}

static enum pool pool_of(unsigned level, bool overlaps)
{
    return level % 2 ? ODD_LEVELS : level == 0 && overlaps ? LEAVES : EVEN_LEVELS;
}

/* For each lane. */
static uint64_t pool_size(const struct equihash_layout *layout, enum pool pool, bool overlaps)
{
    uint64_t size = 0;
    for (unsigned level = 0; level < EQUIHASH_K_MAX; level++)
        if (pool_of(level, overlaps) == pool)
            size = MAX(size, layout->item_bytes[level]);
    return size;
}

static uint64_t stream_size(const struct equihash *search, uint32_t lanes, bool overlaps)
{
    const struct equihash_layout *layout = &search->layout;
    uint64_t lane = layout->state_bytes + (overlaps ? layout->level_bytes[0] : 0);
    for (enum pool pool = 0; pool < POOLS; pool++)
        lane += pool_size(layout, pool, overlaps);
    for (unsigned level = 0; level < EQUIHASH_K_MAX; level++)
        lane += layout->level_bytes[level];
    return lanes * lane + equihash_results_size(search, lanes);
}

/* For each lane. NVIDIA's OpenCL allows a buffer only a quarter of the card's memory. */
static uint64_t largest_buffer(const struct equihash_layout *layout)
{
    uint64_t size = layout->state_bytes;
    for (unsigned level = 0; level < EQUIHASH_K_MAX; level++)
        size = MAX(size, MAX(layout->item_bytes[level], layout->level_bytes[level]));
    return size;
}

/* Beyond one nonce, memory goes first to overlapping. Further streams and lanes are a small gain,
 * so they get only three quarters of the device's. */
bool equihash_choose_shape(struct equihash *search, struct error *error,
                           const struct gpu_settings *settings, unsigned wanted)
{
    const struct gpu_context *context = search->context;
    if (!gpu_memory_fits(error, settings, stream_size(search, 1, false), context->free_bytes))
        return false;
    uint64_t largest = largest_buffer(&search->layout);
    if (largest > context->max_allocation)
        return error_set(
            error, "%s needs %" PRIu64 " MiB in one buffer, but the device allows %" PRIu64 " MiB",
            search->pow.algorithm->name, howmany(largest, MIB), context->max_allocation / MIB);

    uint64_t cap = settings->max_memory ? settings->max_memory : UINT64_MAX;
    uint64_t overlapping = stream_size(search, 1, true);
    bool overlaps = wanted & EQUIHASH_OVERLAP && overlapping <= cap &&
                    overlapping + RESERVE <= context->free_bytes;
    uint64_t room = MIN(cap, context->free_bytes / 4 * 3);
    unsigned streams = equihash_streams(wanted);
    uint32_t lanes = GROUPS_PER_UNIT * context->units / search->layout.stages[0].groups;
    lanes = MIN(MAX(lanes, 2), search->layout.lanes);
    while (streams > 1 && streams * stream_size(search, 1, overlaps) > room)
        streams--;
    while (lanes > 1 && (streams * stream_size(search, lanes, overlaps) > room ||
                         lanes * largest > context->max_allocation))
        lanes--;
    bool reads_ahead = wanted & EQUIHASH_READ_AHEAD && equihash_read_ahead(search) > 0;
    equihash_use_variant(search, (overlaps ? EQUIHASH_OVERLAP : 0) |
                                     (reads_ahead ? EQUIHASH_READ_AHEAD : 0) |
                                     (streams > 1 ? EQUIHASH_TWO_STREAMS : 0));
    search->base.shape.batch = lanes;
    return true;
}

static struct gpu_buffer for_each_lane(const struct equihash *search, uint64_t size)
{
    struct gpu_context *context = search->context;
    return context->backend->allocate(context, search->base.shape.batch * size);
}

static void allocate_stream(struct equihash *search, unsigned number)
{
    struct gpu_context *context = search->context;
    const struct equihash_layout *layout = &search->layout;
    struct equihash_stream *stream = &search->streams[number];
    bool overlaps = search->variant & EQUIHASH_OVERLAP;
    stream->states = for_each_lane(search, layout->state_bytes);
    struct gpu_buffer pools[POOLS];
    for (enum pool pool = 0; pool < POOLS; pool++) {
        /* A kernel needs some buffer even for levels whose items are all kept. */
        uint64_t size = pool_size(layout, pool, overlaps);
        pools[pool] = size ? for_each_lane(search, size) : stream->states;
    }
    for (unsigned level = 0; level < search->pow.algorithm->k; level++) {
        stream->items[level] = pools[pool_of(level, overlaps)];
        stream->levels[level] = for_each_lane(search, layout->level_bytes[level]);
    }
    stream->spare_leaves =
        overlaps ? for_each_lane(search, layout->level_bytes[0]) : stream->levels[0];

    size_t results = equihash_results_size(search, search->base.shape.batch);
    stream->results = context->backend->allocate(context, results);
}

bool equihash_allocate(struct equihash *search, struct error *error,
                       const struct gpu_settings *settings, unsigned wanted)
{
    struct gpu_context *context = search->context;
    context->backend->free_buffers(context);
    do {
        if (!equihash_choose_shape(search, error, settings, wanted))
            return false;
        for (unsigned stream = 0; stream < equihash_streams(search->variant); stream++)
            allocate_stream(search, stream);
    } while (gpu_context_reclaim(context));

    search->base.shape.memory_bytes = context->allocated_bytes;

    /* Whole results are downloaded. The waits leave no work queued on buffers that may be freed. */
    const struct gpu_backend *backend = context->backend;
    size_t results = equihash_results_size(search, search->base.shape.batch);
    for (unsigned stream = 0; stream < equihash_streams(search->variant); stream++) {
        backend->fill(context, stream, search->streams[stream].results, 0, results, 0);
        if (!backend->mark(context, error, stream, 0) || !backend->wait(context, error, 0))
            return false;
    }
    return true;
}
