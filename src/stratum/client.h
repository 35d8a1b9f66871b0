/* The Stratum client: a source of jobs from pools, or from other adits. It mines for the first that
 * is up, and calls on a later one only while all before it are down. Each has a thread. Any thread
 * may call it, and it lasts as long as the process. status.h says how it is doing. */
#pragma once

#include "src/miner.h"

struct stratum_client;

enum stratum_purpose {
    STRATUM_TO_MINE,
    STRATUM_TO_CHECK, /* calls on every pool at once, and logs nothing */
};

/* Publishes the jobs of the options' URLs to `miner->jobs`. Returns NULL on failure. */
MUST_USE struct stratum_client *stratum_client_start(struct error *error, struct miner *miner,
                                                     enum stratum_purpose purpose);

/* A pool's latest job, for the caller to release; or NULL if it is not up. */
MUST_USE const struct job *stratum_client_job(struct stratum_client *client, size_t pool);

/* Whether a block of this job has just been sent, so that its successor is on the way. */
bool stratum_client_has_solved(struct stratum_client *client, const struct job *job);

/* Waits up to `seconds` for the shares that have been found to be answered. */
void stratum_client_finish(struct stratum_client *client, double seconds);
