/* The jobs that the server has sent, and their names. An offer is one mining.notify: a job with a
 * time. Miners start their search anew at each, so a job that is sent again gets another time, and
 * no header is offered twice. */
#pragma once

#include "rpc/stratum/dialect.h"
#include "src/work/job.h"

enum {
    OFFERS_JOBS = 32,       /* that shares are taken for */
    OFFERS_PREFIX_SIZE = 4, /* of a connection's own; the one size that every miner takes */
};

/* Ready when it is zeroed. */
struct offers {
    struct offered_job {
        const struct job *job;
        uint32_t first;  /* the number of its first offer */
        unsigned blocks; /* that miners have found of it */
        /* In v1 it keeps miners apart from the devices, and from other servers. */
        uint8_t salt[BLOCK_EXTRANONCE_SIZE];
    } jobs[OFFERS_JOBS];       /* newest first */
    uint32_t number;           /* of the latest offer, from 1 */
    char *line;                /* likewise */
    uint32_t earliest, latest; /* the times of this parent's offers */
    bool has_moved;            /* the time has been moved on since offers_tick() */
    unsigned ticks_owed;       /* for this parent's refreshes */
};

/* Fails for a job that Stratum cannot express. */
MUST_USE bool offers_check(struct error *why, const struct job *job);

/* Makes a new offer of the job. On the same parent as the last, that succeeds only once a tick, and
 * for a new job at the same target only as often as lets the older ones be held long enough. */
bool offers_add(struct offers *offers, const struct job *job);

/* Call it once a second, so that the offers' time never outruns the clock. */
void offers_tick(struct offers *offers);

/* The job that was offered under this name, and the offer's number; or NULL. */
struct offered_job *offers_find(struct offers *offers, uint32_t *number, const char *name);

/* How a connection with this prefix divides the search. */
struct stratum_subscription offers_subscription(const struct block_algorithm *algorithm,
                                                uint32_t prefix);

/* Starts a share of that connection. Returns how many bytes of its field are now fixed. */
size_t offers_start_share(const struct offered_job *offered, struct block_share *share,
                          uint32_t prefix);
