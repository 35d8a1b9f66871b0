#include "src/stratum/offers.h"

#include "rpc/stratum/job.h"
#include "src/stratum/pending.h"

#include <inttypes.h>
#include <sodium.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    V1_SUFFIX_SIZE = 4,
    V1_SALT_SIZE = BLOCK_EXTRANONCE_SIZE - OFFERS_PREFIX_SIZE - V1_SUFFIX_SIZE,
    NAME_SIZE = 9,
    TIME_SPAN = 90 * 60,
    /* So many refreshes of one tip go out at once, and the rest so many ticks apart. The jobs that
     * are held then span the time for which a rig sends a block again. */
    REFRESH_BURST = 7,
    REFRESH_TICKS = PENDING_AGE_MAX / (OFFERS_JOBS - 1 - REFRESH_BURST),
};

static bool is_v1(const struct block_algorithm *algorithm)
{
    return stratum_dialect_of(algorithm) == STRATUM_V1;
}

bool offers_check(struct error *why, const struct job *job)
{
    const struct block_job *block = job->block;
    return !is_v1(block->pow.algorithm) ||
           block->coinbase.extranonce_size == BLOCK_EXTRANONCE_SIZE ||
           error_set(why, "the coinbase has no room for an extranonce, which Stratum needs");
}

/* Zcash and its forks take no time more than one or two spans past the median of the last blocks,
 * and not all of their nodes say so. */
static uint32_t max_time(const struct block_job *block)
{
    if (block->max_time >= block->time)
        return block->max_time;
    uint32_t past = block->time > block->min_time ? block->time - block->min_time : 0;
    return block->time + (TIME_SPAN - 1 - past % TIME_SPAN);
}

/* A time that this parent's offers have not had. Once a chain has stalled for so long that no later
 * one is valid, they count down, and begin again when they have had them all. */
static uint32_t next_time(const struct offers *offers, const struct block_job *block)
{
    uint32_t most = max_time(block);
    if (block->time > offers->latest)
        return block->time;
    if (offers->latest < most)
        return offers->latest + 1;
    return offers->earliest > block->min_time && offers->earliest <= most ? offers->earliest - 1
                                                                          : most;
}

bool offers_add(struct offers *offers, const struct job *job)
{
    struct block_share start = block_job_share(job->block);
    struct offered_job offered = offers->jobs[0];
    bool is_same_tip =
        offered.job && block_id_equal(&offered.job->block->parent, &job->block->parent);
    bool is_new = job != offered.job;
    bool is_refresh = is_new && is_same_tip && job->block->bits == offered.job->block->bits;
    if ((is_same_tip && offers->has_moved) ||
        (is_refresh && offers->ticks_owed > (REFRESH_BURST - 1) * REFRESH_TICKS))
        return false;
    if (is_new) {
        offered = (struct offered_job){.job = job, .first = offers->number + 1};
        randombytes_buf(offered.salt, V1_SALT_SIZE);
    }
    memcpy(start.extranonce, offered.salt, V1_SALT_SIZE);
    if (is_same_tip)
        start.time = next_time(offers, job->block);
    char name[NAME_SIZE];
    snprintf(name, sizeof name, "%" PRIx32, offers->number + 1);
    char *line = stratum_job_write(name, job->block, &start, V1_SALT_SIZE);
    if (!line)
        return false;

    if (is_new) {
        job_release(offers->jobs[OFFERS_JOBS - 1].job);
        memmove(offers->jobs + 1, offers->jobs, sizeof offers->jobs - sizeof offered);
        offers->jobs[0] = offered;
        job_hold(job);
    }
    free(offers->line);
    offers->line = line;
    offers->number++;
    if (!is_same_tip || start.time <= offers->latest)
        offers->earliest = start.time;
    if (!is_same_tip || start.time > offers->latest)
        offers->latest = start.time;
    offers->has_moved |= is_same_tip;
    offers->ticks_owed = is_same_tip ? offers->ticks_owed + is_refresh * REFRESH_TICKS : 0;
    return true;
}

void offers_tick(struct offers *offers)
{
    offers->has_moved = false;
    offers->ticks_owed -= offers->ticks_owed > 0;
}

struct offered_job *offers_find(struct offers *offers, uint32_t *number, const char *name)
{
    char *end;
    unsigned long given = strtoul(name, &end, 16);
    if (*end || given > offers->number)
        return NULL;
    *number = (uint32_t)given;
    for (size_t i = 0; i < OFFERS_JOBS && offers->jobs[i].job; i++)
        if (offers->jobs[i].first <= given)
            return &offers->jobs[i];
    return NULL;
}

struct stratum_subscription offers_subscription(const struct block_algorithm *algorithm,
                                                uint32_t prefix)
{
    struct stratum_subscription subscription = {
        .dialect = stratum_dialect_of(algorithm),
        .prefix_size = OFFERS_PREFIX_SIZE,
        .suffix_size = is_v1(algorithm) ? V1_SUFFIX_SIZE : 32 - OFFERS_PREFIX_SIZE};
    block_store32(subscription.prefix, prefix);
    return subscription;
}

size_t offers_start_share(const struct offered_job *offered, struct block_share *share,
                          uint32_t prefix)
{
    const struct block_job *block = offered->job->block;
    size_t salted = is_v1(block->pow.algorithm) ? V1_SALT_SIZE : 0;
    *share = block_job_share(block);
    uint8_t *field = stratum_share_field(block, share);
    memcpy(field, offered->salt, salted);
    block_store32(field + salted, prefix);
    return salted + OFFERS_PREFIX_SIZE;
}
