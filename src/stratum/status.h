/* The Stratum server's workers and the client's pools, as plain data. Text is valid UTF-8 with no
 * controls, but comes from strangers. Work and rates count hashes, or for Equihash solutions. A
 * difficulty is Stratum's own, as miners show it. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <time.h>

enum {
    STRATUM_WORKERS_MAX = 256,
    STRATUM_NAME_SIZE = 128,
    STRATUM_POOLS_MAX = 16,
};

/* Counts only rise. */
struct stratum_shares {
    uint64_t accepted; /* blocks among them */
    uint64_t stale;
    uint64_t invalid; /* refused for any other reason */
    double work;      /* that the accepted ones stand for */
    double best;      /* the highest difficulty that one of them reached; 0 if none */
};

/* All the connections that have logged in under one name. */
struct stratum_worker_status {
    char name[STRATUM_NAME_SIZE]; /* no two rows have the same */
    char agent[64];               /* what its program calls itself; may be empty */
    unsigned connections;         /* 0 once it has gone */
    double rate;                  /* from its shares of the last few minutes */
    double difficulty;            /* the latest that one of them was set */
    struct stratum_shares shares;
    time_t last_seen; /* its latest login or share */
};

/* Zeroed without --stratum-bind. When all rows are taken, a new name gets the row of the worker
 * that has been gone longest. If none has gone it counts in the last row, "(others)". */
struct stratum_server_status {
    char address[300]; /* "0.0.0.0:3333" */
    size_t connections;
    double rate;                  /* of all workers */
    struct stratum_shares shares; /* of all workers, also those that have lost their row */
    size_t worker_count;
    struct stratum_worker_status workers[STRATUM_WORKERS_MAX];
};

struct stratum_pool_status {
    char url[256];     /* without credentials */
    char trouble[512]; /* why it is not up; may be empty */
    bool is_up;        /* logged in, with a job */
    bool is_in_use;
    double difficulty;
    struct stratum_shares shares; /* by the pool's answers */
};

/* Zeroed unless the URLs are pools, which are in the user's order. */
struct stratum_client_status {
    uint64_t jobs; /* received so far */
    size_t pool_count;
    struct stratum_pool_status pools[STRATUM_POOLS_MAX];
};

struct stratum_server;
struct stratum_client;

/* Any thread may call these. */
void stratum_server_describe(struct stratum_server *server, struct stratum_server_status *status);
void stratum_client_describe(struct stratum_client *client, struct stratum_client_status *status);
