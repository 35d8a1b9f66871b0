/* `mine` and `check` where the URLs are pools. */
#pragma once

#include "block/job.h"
#include "src/miner.h"

/* It runs on whatever the pools do, and needs no node and no journal. */
extern const struct policy policy_pool;

/* Hears how the pool fared: EXIT_DONE if it gave a job. */
typedef void pool_check_reporter(void *context, enum exit_code code, const char *detail);

/* Logs in to each pool and waits for a job, and reports on each in order. `*first` must be NULL,
 * and gets the first job, if any, for the caller to release. Threads run on when it returns. */
void pool_check(const struct block_job **first, const struct options *options,
                pool_check_reporter *report, void *context);
