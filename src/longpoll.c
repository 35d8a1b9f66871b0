#include "src/longpoll.h"

#include "src/clock.h"
#include "src/log.h"
#include "src/roster.h"
#include "src/thread.h"

#include <stdlib.h>
#include <string.h>

/* Keeps a node that answers at once from being asked without a pause. */
static const double SHORTEST_POLL = 0.05;

struct poller {
    const struct run *run;
    size_t node;
    struct rpc_client *client;
};

/* Returns the id for the next poll, or NULL. */
static char *poll_once(const struct poller *poller, const char *id)
{
    const struct roster_chain *chain = roster_chain(poller->run->roster);
    if (!chain)
        return NULL;
    struct rpc_failure failure;
    json_t *template = rpc_fetch_template(poller->client, &failure, &chain->chain, id);
    const char *next = json_string_value(json_object_get(template, "longpollid"));
    if (!next)
        log_debug("long poll: %s", template ? "the node offers none" : failure.error.text);
    else if (id)
        rpc_watch_wake(dispatch_watch(poller->run->dispatch, poller->node));
    char *copy = next ? strdup(next) : NULL;
    json_decref(template);
    return copy;
}

static void *run_poller(void *argument)
{
    const struct poller *poller = argument;
    char *id = NULL;
    for (unsigned failures = 0;;) {
        double start = clock_now();
        char *next = poll_once(poller, id);
        free(id);
        id = next;
        failures = id ? 0 : failures + 1;
        clock_sleep(id ? fmax(0, start + SHORTEST_POLL - clock_now()) : clock_backoff(failures));
    }
    return NULL;
}

bool longpoll_start(struct error *error, const struct run *run, size_t node)
{
    struct poller *poller = malloc(sizeof *poller);
    if (!poller)
        return error_set(error, "out of memory");
    /* No timeout: a long poll that is abandoned still holds one of the node's few threads. */
    *poller = (struct poller){run, node, rpc_open(error, &run->nodes.endpoints[node], 0)};
    if (poller->client && thread_start(error, "longpoll", run_poller, poller))
        return true;
    rpc_close(poller->client);
    free(poller);
    return false;
}
