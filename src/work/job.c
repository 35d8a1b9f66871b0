#include "src/work/job.h"

#include <sodium.h>
#include <stdlib.h>
#include <string.h>

enum {
    COUNTED = 4,     /* bytes at a header's end that a search counts */
    SLICE_BITS = 24, /* a range's size, where those are all that can vary */
};

static atomic_uint_least64_t made;

uint64_t job_latest_id(void)
{
    return made;
}

struct job *job_new(const struct block_job *block, const struct job_source *source, size_t origin)
{
    struct job *job = malloc(sizeof *job);
    if (!job)
        return NULL;
    *job = (struct job){.id = ++made,
                        .block = block_job_hold(block),
                        .source = source,
                        .origin = origin,
                        .share_target = block->target,
                        .is_solo = true,
                        .references = 1};
    randombytes_buf(job->first_range, sizeof job->first_range);
    return job;
}

const struct job *job_hold(const struct job *job)
{
    if (job)
        atomic_fetch_add(&((struct job *)job)->references, 1);
    return job;
}

void job_release(const struct job *job)
{
    struct job *owned = (struct job *)job;
    if (!owned || atomic_fetch_sub(&owned->references, 1) > 1)
        return;
    block_job_release(owned->block);
    free(owned);
}

void job_assign(const struct job **slot, const struct job *job)
{
    const struct job *old = *slot;
    *slot = job_hold(job);
    job_release(old);
}

static bool has_long_nonce(const struct job *job)
{
    return job->block->pow.algorithm->input_size == BLOCK_INPUT_MAX;
}

bool job_take_range(const struct job *job, struct nonce_range *range)
{
    uint64_t index = atomic_fetch_add(&((struct job *)job)->ranges_taken, 1);
    *range = (struct nonce_range){block_job_share(job->block), 0, (uint64_t)1 << 32};
    bool is_long = has_long_nonce(job);
    uint8_t *field = is_long ? range->share.nonce : range->share.extranonce;
    size_t size =
        is_long ? sizeof range->share.nonce - COUNTED : job->block->coinbase.extranonce_size;
    memcpy(field, job->prefix, job->prefix_size);

    size_t spare = size > job->prefix_size ? size - job->prefix_size : 0;
    if (spare == 0) {
        range->first = index << SLICE_BITS;
        range->end = (index + 1) << SLICE_BITS;
        return index < (1U << (32 - SLICE_BITS));
    }
    uint8_t bytes[sizeof job->first_range] = {0};
    block_store64(bytes, index);
    sodium_add(bytes, job->first_range, sizeof bytes);
    memcpy(field + job->prefix_size, bytes, spare < sizeof bytes ? spare : sizeof bytes);
    return spare >= sizeof index || index >> 8 * spare == 0;
}

void job_set_nonce(const struct job *job, struct block_share *share, uint32_t nonce)
{
    block_store32(share->nonce + (has_long_nonce(job) ? sizeof share->nonce - COUNTED : 0), nonce);
}
