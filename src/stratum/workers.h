/* The server's table of workers, by name. Any thread may call it. */
#pragma once

#include "src/stratum/shares.h"

#include <pthread.h>

/* Ready when it is zeroed, and its lock set up. */
struct workers {
    pthread_mutex_t lock;
    struct stratum_server_status status;
    struct workers_history {
        double work;         /* the row's count at the last tick */
        double sum, seconds; /* of work and of time; both fade */
    } history[STRATUM_WORKERS_MAX];
};

/* Adds a connection, and returns the row that is its own until it leaves. The texts are clean. */
size_t workers_join(struct workers *workers, const char *name, const char *agent, time_t now);
void workers_leave(struct workers *workers, size_t row);

void workers_set_difficulty(struct workers *workers, size_t row, double difficulty);
void workers_count(struct workers *workers, size_t row, const struct stratum_outcome *outcome,
                   time_t now);

/* Brings the rates up to date, `seconds` after the last call. */
void workers_tick(struct workers *workers, double seconds);

void workers_describe(struct workers *workers, struct stratum_server_status *status);
