/* mining.notify and mining.submit: a job and a share as Stratum writes them. */
#pragma once

#include "rpc/stratum/dialect.h"

#include <jansson.h>

/* What the user says of a pool's proof of work. Whatever is NULL comes from the job or, if that
 * does not say, is the usual: Equihash 200,9, or in v1 Myriad-Groestl. */
struct stratum_choice {
    const struct block_algorithm *algorithm;
    const char *pers;
    bool needs_pers; /* the job must name it */
};

/* `start` gives the time. In v1 the first `hidden` bytes of its extranonce end coinb1, and the job
 * must have a split coinbase. */
MUST_USE char *stratum_job_write(const char *name, const struct block_job *job,
                                 const struct block_share *start, size_t hidden);

/* Makes a job of mining.notify's parameters, for the caller to release. `*name` points into them.
 * Returns NULL on failure. */
MUST_USE const struct block_job *stratum_job_read(const char **name, struct error *error,
                                                  const json_t *params,
                                                  const struct stratum_subscription *subscription,
                                                  const struct stratum_choice *choice);

/* The part of a share that is divided between server and miner: its extranonce, or its nonce. */
uint8_t *stratum_share_field(const struct block_job *job, struct block_share *share);

/* The first `fixed` bytes of that part are the server's, and are not sent. */
MUST_USE char *stratum_share_write(uint64_t id, const char *worker, const char *name,
                                   const struct block_job *job, const struct block_share *share,
                                   size_t fixed);

/* How many bytes of that part are in mining.submit's parameters. */
size_t stratum_share_size(const json_t *params, const struct block_job *job);

/* Completes a share, which has those bytes already, from mining.submit's parameters. */
MUST_USE bool stratum_share_read(struct block_share *share, struct error *error,
                                 const json_t *params, const struct block_job *job, size_t fixed);
