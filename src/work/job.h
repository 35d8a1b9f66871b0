/* A job as it is handed to devices and remote miners: a block to search, and where its shares go.
 */
#pragma once

#include "block/job.h"

#include <stdatomic.h>

enum {
    JOB_NAME_SIZE = 128
};

struct job;

/* Who found a share. */
struct share_finder {
    const char *name; /* a device's id, or a worker's name */
    bool is_remote;
};

/* Where jobs come from: the nodes, or a pool. A source publishes them with jobs_publish(). */
struct job_source {
    /* Takes a verified share that meets the job's share target or is a block. Any thread may call
     * it, and it does not block. */
    void (*submit)(void *context, const struct job *job, const struct block_share *share,
                   const struct share_finder *finder);
    void *context;
};

/* It never changes once it is published, and any thread may hold and release it. */
struct job {
    uint64_t id; /* from 1, in the order of making */
    const struct block_job *block;
    const struct job_source *source;
    size_t origin;                    /* the source's own: a node's index, say */
    char name[JOB_NAME_SIZE];         /* the source's own: a pool's job id */
    struct block_target share_target; /* the block's, unless a pool wants easier shares */
    bool is_solo;                     /* one block is all that it is good for */
    /* What a pool fixes: the start of the extranonce or, in a 140-byte header, of the nonce. */
    uint8_t prefix[BLOCK_EXTRANONCE_MAX];
    size_t prefix_size;

    uint8_t first_range[BLOCK_EXTRANONCE_SIZE]; /* random */
    atomic_uint_least64_t ranges_taken;
    atomic_uint references;
};

/* A solo job with one reference, which holds `block`. The maker may change it until it is
 * published. Returns NULL if memory is short. */
MUST_USE struct job *job_new(const struct block_job *block, const struct job_source *source,
                             size_t origin);

/* The id of the newest job. */
uint64_t job_latest_id(void);

/* Both take NULL. */
const struct job *job_hold(const struct job *job);
void job_release(const struct job *job);

/* Replaces the reference in `*slot` with a new one to `job`, or with NULL. */
void job_assign(const struct job **slot, const struct job *job);

/* The headers that differ from the share's only in their last four bytes, counted from `first` to
 * just below `end`. */
struct nonce_range {
    struct block_share share;
    uint64_t first, end;
};

/* Takes a range that no other caller gets. It starts at random, which keeps processes and restarts
 * apart too. False once the job has none left. */
MUST_USE bool job_take_range(const struct job *job, struct nonce_range *range);

/* Sets the header's last four bytes, which a search counts. */
void job_set_nonce(const struct job *job, struct block_share *share, uint32_t nonce);
