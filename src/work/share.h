/* The one way in for any result, from a local device or a remote miner. Any thread may call it. */
#pragma once

#include "src/work/jobs.h"

enum share_result {
    SHARE_INVALID,   /* its solution, time or version breaks a rule */
    SHARE_LOW,       /* it meets no target; its solution was not checked */
    SHARE_DUPLICATE, /* its header has been judged before, under any job */
    SHARE_STALE,     /* sound, but the chain has moved on from its job's parent */
    SHARE_ACCEPTED,
    SHARE_BLOCK, /* it meets the network's target, however old its job */
};

struct share_verdict {
    enum share_result result;
    double work;      /* the mean number of tries for a hash this low; 0 if invalid */
    struct error why; /* for SHARE_INVALID and SHARE_LOW */
};

/* Judges a share by the plain verifiers, and passes it to its job's source if that wants it.
 * `target` is one that was set for the finder alone, or NULL; a share may meet it, the job's, or
 * both. Nothing in the share is trusted, and the call does not block. */
void share_submit(struct jobs *jobs, struct share_verdict *verdict, const struct job *job,
                  const struct block_share *share, const struct block_target *target,
                  const struct share_finder *finder);
