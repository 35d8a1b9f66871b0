#include "src/node/longpoll.h"

#include "src/node/failover.h"
#include "src/util/clock.h"
#include "src/util/log.h"
#include "src/util/thread.h"

#include <stdlib.h>
#include <string.h>

/* Keeps a node that answers at once from being asked without a pause. */
static const double SHORTEST_POLL = 0.05;

struct longpoll {
    const struct miner *run;
    size_t node;
    struct rpc_client *client;
};

/* Returns the id for the next poll, or NULL. */
static char *poll_once(const struct longpoll *longpoll, const char *id)
{
    const struct failover_chain *chain = failover_chain(longpoll->run->failover);
    if (!chain)
        return NULL;
    struct rpc_failure failure;
    json_t *template = rpc_fetch_template(longpoll->client, &failure, &chain->chain, id);
    const char *next = json_string_value(json_object_get(template, "longpollid"));
    if (!next)
        log_debug("long poll: %s", template ? "the node offers none" : failure.error.text);
    else if (id)
        rpc_notify_wake(dispatch_watch(longpoll->run->dispatch, longpoll->node));
    char *copy = next ? strdup(next) : NULL;
    json_decref(template);
    return copy;
}

static void *run_longpoll(void *argument)
{
    const struct longpoll *longpoll = argument;
    char *id = NULL;
    for (unsigned failures = 0;;) {
        double start = clock_now();
        char *next = poll_once(longpoll, id);
        free(id);
        id = next;
        failures = id ? 0 : failures + 1;
        clock_sleep(id ? fmax(0, start + SHORTEST_POLL - clock_now()) : clock_backoff(failures));
    }
    return NULL;
}

bool longpoll_start(struct error *error, const struct miner *run, size_t node)
{
    struct longpoll *longpoll = malloc(sizeof *longpoll);
    if (!longpoll)
        return error_set(error, "out of memory");
    /* No timeout: a long poll that is abandoned still holds one of the node's few threads. */
    *longpoll = (struct longpoll){run, node, rpc_open(error, &run->nodes.endpoints[node], 0)};
    if (longpoll->client && thread_start(error, "longpoll", run_longpoll, longpoll))
        return true;
    rpc_close(longpoll->client);
    free(longpoll);
    return false;
}
