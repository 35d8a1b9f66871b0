#include "src/stratum/broadcast.h"

#include "src/util/thread.h"

#include <sys/param.h>

enum {
    TAKEN_AT_ONCE = 4 /* connections: about as long as it takes to wake a thread */
};

/* Called with the lock, which it lets go of for the sending. */
static void send_untaken(struct broadcast *broadcast)
{
    while (broadcast->taken < broadcast->count) {
        size_t first = broadcast->taken, count = MIN(TAKEN_AT_ONCE, broadcast->count - first);
        broadcast->taken += count;
        pthread_mutex_unlock(&broadcast->lock);
        for (size_t i = first; i < first + count; i++)
            connection_send(broadcast->connections[i], broadcast->line);
        pthread_mutex_lock(&broadcast->lock);
        broadcast->sent += count;
    }
}

static void *run(void *argument)
{
    struct broadcast *broadcast = argument;
    pthread_mutex_lock(&broadcast->lock);
    for (;;) {
        send_untaken(broadcast);
        pthread_cond_signal(&broadcast->done);
        pthread_cond_wait(&broadcast->begun, &broadcast->lock);
    }
    return NULL;
}

bool broadcast_start(struct broadcast *broadcast, struct error *error)
{
    *broadcast = (struct broadcast){.lock = PTHREAD_MUTEX_INITIALIZER,
                                    .begun = PTHREAD_COND_INITIALIZER,
                                    .done = PTHREAD_COND_INITIALIZER};
    return thread_start(error, "broadcast", run, broadcast);
}

void broadcast_send(struct broadcast *broadcast, const char *line,
                    struct connection *const *connections, size_t count)
{
    pthread_mutex_lock(&broadcast->lock);
    broadcast->line = line;
    broadcast->connections = connections;
    broadcast->count = count;
    broadcast->taken = broadcast->sent = 0;
    if (count > TAKEN_AT_ONCE)
        pthread_cond_signal(&broadcast->begun);
    send_untaken(broadcast);
    while (broadcast->sent < count)
        pthread_cond_wait(&broadcast->done, &broadcast->lock);
    pthread_mutex_unlock(&broadcast->lock);
}
