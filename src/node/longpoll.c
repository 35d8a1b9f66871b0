#include "src/node/longpoll.h"

#include "src/util/clock.h"
#include "src/util/thread.h"

#include <stdlib.h>
#include <string.h>

/* Keeps a node that answers at once from being asked without a pause. */
static const double SHORTEST_POLL = 0.05;
static const double LONGEST_PAUSE = 10; /* after failures; the ordinary poll goes on meanwhile */

struct longpoll {
    struct nodes *nodes;
    size_t node;
    struct rpc_client *client;
    _Atomic(json_t *) template;
};

/* Returns the id for the next poll, or NULL. */
static char *poll_once(struct longpoll *longpoll, const char *id)
{
    const struct nodes_chain *chain = nodes_await_chain(longpoll->nodes);
    struct rpc_failure failure;
    json_t *template = rpc_fetch_template(longpoll->client, &failure, &chain->chain, id);
    const char *next = json_string_value(json_object_get(template, "longpollid"));
    char *copy = next ? strdup(next) : NULL;
    if (!next)
        log_debug("long poll: %s", template ? "the node offers none" : failure.error.text);
    if (next && id) {
        template = atomic_exchange(&longpoll->template, template);
        rpc_notify_wake(nodes_notify(longpoll->nodes, longpoll->node));
    }
    json_decref(template);
    return copy;
}

static void *run(void *argument)
{
    char *id = NULL;
    for (unsigned failures = 0;;) {
        double start = clock_now();
        char *next = poll_once(argument, id);
        free(id);
        id = next;
        failures = id ? 0 : failures + 1;
        clock_sleep(id ? fmax(0, start + SHORTEST_POLL - clock_now())
                       : fmin(SHORTEST_POLL * exp2(failures), LONGEST_PAUSE));
    }
    return NULL;
}

struct longpoll *longpoll_start(struct error *error, struct nodes *nodes, size_t node)
{
    struct longpoll *longpoll = malloc(sizeof *longpoll);
    if (!longpoll) {
        error_format(error, "out of memory");
        return NULL;
    }
    /* No timeout: a long poll that is abandoned still holds one of the node's few threads. */
    *longpoll =
        (struct longpoll){nodes, node, rpc_open(error, nodes_endpoint(nodes, node), 0), NULL};
    if (longpoll->client && thread_start(error, "longpoll", run, longpoll))
        return longpoll;
    rpc_close(longpoll->client);
    free(longpoll);
    return NULL;
}

json_t *longpoll_take(struct longpoll *longpoll)
{
    return longpoll ? atomic_exchange(&longpoll->template, NULL) : NULL;
}

bool longpoll_has_template(struct longpoll *longpoll)
{
    return longpoll && atomic_load(&longpoll->template);
}
