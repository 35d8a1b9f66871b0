/* The thread that follows one node's tip, and reports a job for each template to the table of
 * nodes. */
#pragma once

#include "src/work/job.h"

struct miner;

/* Its jobs' shares go to `source`, which must outlive it. */
MUST_USE bool poller_start(struct error *error, struct miner *miner, size_t node,
                           const struct job_source *source);
