#include "src/cmd/generate/wait.h"

#include "rpc/block_info.h"
#include "rpc/template.h"
#include "src/cmd/generate/node_clock.h"
#include "src/node/nodes.h"
#include "src/util/clock.h"
#include "src/util/thread.h"

#include <errno.h>
#include <netinet/in.h>
#include <poll.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

enum {
    DENIALS_MAX = 40,    /* in a row: a node that is starting may not have renewed its cookie */
    ROUNDS_MAX = 20,     /* of asking for a template and removing what stands in its way */
    RESTORES_MAX = 3,    /* tries at putting the node's clock right */
    CONNECT_WAIT = 3000, /* milliseconds for the node to connect */
    FINISH_WAIT = 2,     /* seconds */
};

static const double LOOK_INTERVAL = 0.05;
static const double WATCH_INTERVAL = 0.2;

static struct {
    struct miner *miner;
    bool (*start)(struct miner *miner, struct error *error);
    struct upstream upstream;
    int listener, peer; /* or -1 */
    unsigned port;
    /* Held while the node's clock is set back. */
    pthread_mutex_t clock_lock;
} waiter = {.listener = -1, .peer = -1, .clock_lock = PTHREAD_MUTEX_INITIALIZER};

static bool call(struct rpc_failure *failure, json_int_t *result, const char *method,
                 const char *params)
{
    json_t *reply = rpc_call(waiter.upstream.client, failure, method, "%s", params);
    if (result)
        *result = json_integer_value(reply);
    bool ok = reply;
    json_decref(reply);
    return ok;
}

/* False if the node answers as no starting node does. Whoever asks it next reports that. */
static bool await_answer(void)
{
    struct node_error error;
    for (unsigned tries = 0, denials = 0; !upstream_identify(&waiter.upstream, &error); tries++) {
        bool is_denied = error.failure.fault == RPC_DENIED && error.failure.code != 0;
        denials = is_denied ? denials + 1 : 0;
        if (error.kind == NODE_FOREIGN || denials == DENIALS_MAX)
            return false;
        if (tries == 0)
            log_info("waiting for %s: %s", waiter.upstream.endpoint->url, error.failure.error.text);
        clock_sleep(LOOK_INTERVAL);
    }
    return true;
}

static bool listen_on_loopback(struct error *error)
{
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    socklen_t size = sizeof address;
    waiter.listener = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (waiter.listener < 0 || bind(waiter.listener, (struct sockaddr *)&address, size) != 0 ||
        listen(waiter.listener, 1) != 0 ||
        getsockname(waiter.listener, (struct sockaddr *)&address, &size) != 0)
        return error_set(error, "cannot listen on loopback: %s", strerror(errno));
    waiter.port = ntohs(address.sin_port);
    return true;
}

/* Any connection counts as a peer. The node makes it, so it need not listen and adit need not know
 * its port; and it forgets a peer that it was told to try once. */
static bool be_peer(struct rpc_failure *failure)
{
    if (!waiter.upstream.endpoint->is_loopback)
        return error_set(&failure->error, "it is on another machine");
    if (waiter.listener < 0 && !listen_on_loopback(&failure->error))
        return false;
    char params[64];
    snprintf(params, sizeof params, "\"127.0.0.1:%u\",\"onetry\"", waiter.port);
    if (!call(failure, NULL, "addnode", params))
        return false;
    if (poll(&(struct pollfd){.fd = waiter.listener, .events = POLLIN}, 1, CONNECT_WAIT) != 1 ||
        (waiter.peer = accept4(waiter.listener, NULL, NULL, SOCK_CLOEXEC)) < 0)
        return error_set(&failure->error, "it did not connect to port %u on loopback", waiter.port);
    return true;
}

/* The node drops a silent peer after a minute. */
static void stay_peer(void)
{
    struct rpc_failure failure;
    while (waiter.peer >= 0) {
        char bytes[256];
        while (read(waiter.peer, bytes, sizeof bytes) > 0)
            continue;
        close(waiter.peer);
        waiter.peer = -1;
        for (unsigned failures = 1; !be_peer(&failure); failures++)
            clock_sleep(clock_backoff(failures));
        rpc_hang_up(waiter.upstream.client);
    }
}

static bool set_clock(struct rpc_failure *failure, json_int_t time)
{
    char params[32];
    snprintf(params, sizeof params, "%lld", time);
    return call(failure, NULL, "setmocktime", params);
}

static bool watch_clock(struct node_clock *clock, struct rpc_failure *failure)
{
    for (;; clock_sleep(LOOK_INTERVAL)) {
        json_int_t uptime;
        double asked = clock_now();
        if (!call(failure, &uptime, "uptime", ""))
            return false;
        node_clock_note(clock, uptime, asked, clock_now());
        if (clock->last == clock->first + 1 || node_clock_stands(clock))
            return true;
        if (clock->last != clock->first) /* a jump may be another adit's doing */
            *clock = (struct node_clock){0};
    }
}

/* No call tells a mock time, but `uptime` moves with it, and so tells by how much it was set back.
 */
static bool set_clock_back(json_int_t *distance, struct rpc_failure *failure,
                           const struct node_clock *clock, uint32_t time)
{
    json_int_t uptime;
    if (!set_clock(failure, time) || !call(failure, &uptime, "uptime", ""))
        return false;
    *distance = clock->last - uptime;
    return *distance != 0 ||
           rpc_fail(failure, RPC_MALFORMED, 0, "its uptime does not follow its mock time");
}

/* `distance` is 0 if it has yet to be measured. */
static void restore_clock(const struct node_clock *clock, uint32_t time, json_int_t distance)
{
    struct rpc_failure failure;
    bool was_mocked = node_clock_stands(clock);
    for (unsigned i = 0; i < RESTORES_MAX; i++)
        if ((!was_mocked || distance || set_clock_back(&distance, &failure, clock, time)) &&
            set_clock(&failure, was_mocked ? time + distance : 0))
            return;
    log_error("the node's clock may be left at %u: %s; put it right with setmocktime", time,
              failure.error.text);
    jobs_end(waiter.miner->jobs, EXIT_NODE);
}

/* Has the node judge whether it is syncing. One that does not say so in getblockchaininfo judges
 * that only when it is asked for a template. */
static bool ask_about_sync(struct rpc_failure *failure)
{
    json_t *info = rpc_call(waiter.upstream.client, failure, "getblockchaininfo", "%s", "");
    if (!info)
        return false;
    bool has_judged = json_object_get(info, "initialblockdownload");
    json_decref(info);
    if (has_judged)
        return true;
    json_t *template =
        rpc_fetch_template(waiter.upstream.client, failure, &waiter.upstream.chain, NULL);
    bool ok = template;
    json_decref(template);
    return ok;
}

/* A node that has once found its tip recent never again thinks that it is syncing. So its clock is
 * set back to the tip's time for one question. */
static bool end_sync(struct rpc_failure *failure)
{
    struct rpc_block_info tip;
    struct node_clock clock = {0};
    if (!rpc_block_info(waiter.upstream.client, &tip, failure, &waiter.upstream.identity.tip.id) ||
        !watch_clock(&clock, failure))
        return false;

    pthread_mutex_lock(&waiter.clock_lock);
    json_int_t distance = 0;
    bool ok = set_clock_back(&distance, failure, &clock, tip.time) && ask_about_sync(failure);
    if (ok || distance || !rpc_is_unoffered(failure))
        restore_clock(&clock, tip.time, distance);
    pthread_mutex_unlock(&waiter.clock_lock);
    return ok;
}

/* False if there is one that adit cannot meet. */
static bool meet_demands(void)
{
    bool has_set_clock = false;
    for (unsigned round = 0; round < ROUNDS_MAX; round++) {
        struct node_error error;
        struct rpc_failure *failure = &error.failure;
        json_t *template = upstream_fetch(&waiter.upstream, &error);
        if (template) {
            json_decref(template);
            return true;
        }
        if (rpc_refused_with(failure, RPC_CODE_NO_PEERS) && waiter.peer < 0) {
            if (be_peer(failure))
                continue;
            log_warn(
                "the node wants a peer, and adit cannot be one: %s; connect another node to it",
                failure->error.text);
            return false;
        }
        if (rpc_refused_with(failure, RPC_CODE_SYNCING) && !has_set_clock) {
            has_set_clock = end_sync(failure);
            if (has_set_clock || !rpc_was_answered(failure))
                continue;
            log_warn("the node wants a recent tip, and adit cannot set its clock: %s; start it "
                     "with maxtipage=2147483647",
                     failure->error.text);
            return false;
        }
        if (error.kind != NODE_BEHIND)
            return true;
        clock_sleep(LOOK_INTERVAL);
    }
    return true;
}

static bool see_to_node(void)
{
    bool ok = await_answer() && waiter.upstream.chain.network == BLOCK_REGTEST && meet_demands();
    rpc_hang_up(waiter.upstream.client);
    return ok;
}

static bool is_node_failing(void)
{
    struct nodes_status status;
    nodes_describe(waiter.miner->nodes, &status);
    return status.nodes[0].error[0] && !status.nodes[0].is_paused;
}

static void *run(void *argument)
{
    struct miner *miner = argument;
    struct error error;
    bool can_help = see_to_node();
    if (!waiter.start(miner, &error)) {
        log_error("%s", error.text);
        jobs_end(miner->jobs, EXIT_SYSTEM);
    }
    /* A peer that the node had may go, as an earlier run's does a moment after that has ended. */
    while (can_help && waiter.peer < 0) {
        clock_sleep(WATCH_INTERVAL);
        can_help = !is_node_failing() || see_to_node();
    }
    stay_peer();
    return NULL;
}

bool wait_then(struct miner *miner, struct error *error,
               bool (*start)(struct miner *miner, struct error *error))
{
    if (!miner->options->wait)
        return start(miner, error);
    waiter.miner = miner;
    waiter.start = start;
    return upstream_open(&waiter.upstream, error, miner->options,
                         nodes_endpoint(miner->nodes, 0)) &&
           thread_start(error, "wait", run, miner);
}

void wait_finish(void)
{
    double deadline = clock_now() + FINISH_WAIT;
    while (pthread_mutex_trylock(&waiter.clock_lock) != 0) {
        if (clock_now() > deadline) {
            log_error("the node's clock may be left set back; put it right with setmocktime");
            return;
        }
        clock_sleep(0.001);
    }
}
