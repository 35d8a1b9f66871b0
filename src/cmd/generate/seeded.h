/* --seed: a search whose result depends on nothing but the job and the seed. Devices race each
 * other, so this one runs on the caller's thread and takes the lowest nonce that wins. */
#pragma once

#include "gpu/gpu.h"
#include "src/config/options.h"
#include "src/work/job.h"

/* Starts zeroed, and keeps its memory for the next job. */
struct seeded_search {
    struct gpu_search *search;
    struct block_pow pow;
};

MUST_USE bool seeded_search(struct seeded_search *seeded, struct block_share *share,
                            struct error *error, const struct job *job,
                            const struct options *options);
