/* Where a source publishes the job to mine, and devices and the Stratum server take it. Any thread
 * may call it, and it lasts as long as the process. */
#pragma once

#include "src/miner.h"
#include "src/work/job.h"

struct jobs;

/* Returns NULL on failure. */
MUST_USE struct jobs *jobs_open(struct error *error, struct miner *miner);

/* Makes this the job to mine, and wakes the consumers if that is news. NULL: there is none. */
void jobs_publish(struct jobs *jobs, const struct job *job);

/* The job to mine, for the caller to release; or NULL. The run's policy is not asked. */
MUST_USE const struct job *jobs_current(struct jobs *jobs);

/* Whether the run's policy lets the devices search the job now. */
bool jobs_may_mine(struct jobs *jobs, struct error *why, const struct job *job);

/* Replaces `*job` with the job that the devices should search, waiting up to `seconds` for one.
 * False, with NULL, if there is none or the user has paused them. */
MUST_USE bool jobs_take(struct jobs *jobs, const struct job **job, double seconds);

/* Has those who wait ask the policy again. */
void jobs_wake(struct jobs *jobs);

/* An eventfd that becomes readable whenever the current job changes. It suits one reader. */
int jobs_event(const struct jobs *jobs);

/* Ends the run: there is no job from now on, and the main thread exits with `code`. */
void jobs_end(struct jobs *jobs, enum exit_code code);

bool jobs_have_ended(struct jobs *jobs);
