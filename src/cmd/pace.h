/* When `mine` may work on a job. Plain data and pure functions. */
#pragma once

#include "block/chain.h"
#include "src/config/options.h"

/* A member that is 0 sets no limit. */
struct pace {
    double interval;
    bool when_mempool;
    double max_difficulty;
    enum block_network network;
};

struct pace_job {
    double tip_age; /* at the job's time */
    bool has_transactions;
    double difficulty;
};

/* On a test network the interval is the chain's spacing, unless the user gave one. */
struct pace pace_choose(const struct options *options, const struct block_chain *chain);

bool pace_is_set(const struct pace *pace);

/* `why` is for the status. */
bool pace_allows(const struct pace *pace, struct error *why, const struct pace_job *job);

/* Seconds after the job's making at which a new template may be allowed where this one is not.
 * Infinite if only a new tip can bring that about, or if this one is allowed. */
double pace_recheck(const struct pace *pace, const struct pace_job *job);
