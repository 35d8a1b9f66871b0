#include "rpc/notify.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <zmq.h>

struct rpc_notify {
    int event;
    void *context;
    void *subscriber;
};

struct rpc_notify *rpc_notify_open(struct error *error)
{
    struct rpc_notify *notify = calloc(1, sizeof *notify);
    if (notify && (notify->event = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)) >= 0)
        return notify;
    error_format(error, "cannot listen for news: %s", strerror(errno));
    free(notify);
    return NULL;
}

void rpc_notify_wake(struct rpc_notify *notify)
{
    eventfd_write(notify->event, 1);
}

bool rpc_notify_wait(struct rpc_notify *notify, double seconds)
{
    enum {
        DRAIN_MAX = 4096
    };
    zmq_pollitem_t items[] = {
        {.fd = notify->event, .events = ZMQ_POLLIN},
        {.socket = notify->subscriber, .events = ZMQ_POLLIN},
    };
    zmq_poll(items, notify->subscriber ? 2 : 1, seconds > 0 ? (long)(seconds * 1000) : 0);

    eventfd_t count;
    if (items[0].revents)
        eventfd_read(notify->event, &count);
    for (unsigned i = 0; items[1].revents && i < DRAIN_MAX; i++)
        if (zmq_recv(notify->subscriber, &count, sizeof count, ZMQ_DONTWAIT) < 0)
            break;
    return items[0].revents || items[1].revents;
}

bool rpc_notify_subscribe(struct rpc_notify *notify, struct error *error, const char *address)
{
    static const char topic[] = "hashblock";
    static const int64_t message_max = 4096;
    static const int yes = 1;
    static const int no_linger = 0;
    if (!notify->context)
        notify->context = zmq_ctx_new();
    if (notify->subscriber)
        zmq_close(notify->subscriber);
    void *socket = notify->subscriber = zmq_socket(notify->context, ZMQ_SUB);
    int is_ipv6 = strchr(address, '[') != NULL;
    if (zmq_setsockopt(socket, ZMQ_SUBSCRIBE, topic, strlen(topic)) != 0 ||
        zmq_setsockopt(socket, ZMQ_MAXMSGSIZE, &message_max, sizeof message_max) != 0 ||
        zmq_setsockopt(socket, ZMQ_TCP_KEEPALIVE, &yes, sizeof yes) != 0 ||
        zmq_setsockopt(socket, ZMQ_LINGER, &no_linger, sizeof no_linger) != 0 ||
        zmq_setsockopt(socket, ZMQ_IPV6, &is_ipv6, sizeof is_ipv6) != 0 ||
        zmq_connect(socket, address) != 0)
        return error_set(error, "cannot subscribe to ZMQ at %s: %s", address,
                         zmq_strerror(zmq_errno()));
    return true;
}

/* The node names the address that it binds, such as tcp://0.0.0.0:28332. */
static bool reach(char address[RPC_URL_MAX], const struct rpc_endpoint *endpoint, const char *bound)
{
    if (strncmp(bound, "ipc://", 6) == 0 && endpoint->is_loopback)
        return snprintf(address, RPC_URL_MAX, "%s", bound) < RPC_URL_MAX;
    if (strncmp(bound, "tcp://", 6) != 0)
        return false;
    unsigned long port = strtoul(strrchr(bound, ':') + 1, NULL, 10);
    return port > 0 &&
           snprintf(address, RPC_URL_MAX, "tcp://%s:%lu", endpoint->host, port) < RPC_URL_MAX;
}

bool rpc_notify_announced(struct rpc_client *client, char address[RPC_URL_MAX],
                          const struct rpc_endpoint *endpoint)
{
    struct rpc_failure failure;
    json_t *list = rpc_call(client, &failure, "getzmqnotifications", "%s", "");
    bool found = false;
    for (size_t i = 0; !found && i < json_array_size(list); i++) {
        const char *type;
        const char *bound;
        found = json_unpack(json_array_get(list, i), "{s:s, s:s}", "type", &type, "address",
                            &bound) == 0 &&
                strcmp(type, "pubhashblock") == 0 && reach(address, endpoint, bound);
    }
    json_decref(list);
    return found;
}
