/* Sends one line to many miners. Nearly all of that time is the kernel's, so a second thread takes
 * a part of them. */
#pragma once

#include "block/error.h"
#include "src/stratum/connection.h"

#include <pthread.h>

struct broadcast {
    pthread_mutex_t lock;
    pthread_cond_t begun, done;
    const char *line;
    struct connection *const *connections;
    size_t count, taken, sent;
};

MUST_USE bool broadcast_start(struct broadcast *broadcast, struct error *error);

/* Does connection_send() for each, and returns when all are done. For one thread to call. */
void broadcast_send(struct broadcast *broadcast, const char *line,
                    struct connection *const *connections, size_t count);
