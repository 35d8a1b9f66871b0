/* One pool, as the client's threads share it; and the calls that its own thread makes. */
#pragma once

#include "rpc/endpoint.h"
#include "src/stratum/shares.h"
#include "src/work/job.h"

struct options;
struct pool;

/* Why a connection ended. If the pool asked to be called again, also where and when. */
struct pool_ending {
    struct error why;
    unsigned port; /* 0 unless it asked */
    double wait;
    bool is_mute; /* it fell silent after giving a job, so that a new job would prove little */
};

struct pool_call {
    struct pool *pool;
    const struct options *options;
    const struct rpc_endpoint *endpoint;
    unsigned port;
    const struct job_source *source;
    size_t index;
    int event; /* readable when pool_take_line() may have one */
};

/* Logs in, and serves the pool for as long as it answers and is wanted. */
void pool_talk(struct pool_ending *ending, const struct pool_call *call);

/* ---- For pool_talk(). */

/* False once an earlier pool is up. */
bool pool_is_wanted(struct pool *pool);

void pool_report_job(struct pool *pool, const struct job *job);

/* The next share to send, for the caller to free; or NULL. */
char *pool_take_line(struct pool *pool);

/* Any reply but those of the login. `why` is for a refusal. */
void pool_report_reply(struct pool *pool, uint64_t id, enum stratum_code code, const char *why);

/* For how many seconds it has owed an answer and given none. */
double pool_silence(struct pool *pool);
