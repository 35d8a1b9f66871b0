/* What all clients of an endpoint know of its server: the rate that it allows, and its address. */
#pragma once

#include "rpc/endpoint.h"
#include "rpc/rate_limit.h"

#include <netinet/in.h>
#include <pthread.h>

enum {
    RPC_ADDRESSES_SIZE = 1024
};

/* Lives as long as the process. */
struct rpc_server {
    pthread_mutex_t lock; /* guards all below; never held while waiting */
    struct rpc_rate_limit limit;
    int refusal; /* the HTTP status that last told it to slow down */

    /* Private. Addresses are written as in a URL, each with a comma after it. */
    char url[RPC_URL_MAX];
    char host[RPC_HOST_SIZE];
    char answered[INET6_ADDRSTRLEN + 3]; /* where a node last answered */
    char looked_up[RPC_ADDRESSES_SIZE - INET6_ADDRSTRLEN - 3];
    bool prefers_lookup;
    bool is_looking_up;
    struct rpc_server *next;
};

/* The same for every endpoint with this URL. NULL if memory is short. */
MUST_USE struct rpc_server *rpc_server_of(const struct rpc_endpoint *endpoint);

/* The addresses to try for the host's name, in order and split by commas. False until a node has
 * answered, and for a host that needs no lookup. */
MUST_USE bool rpc_server_addresses(struct rpc_server *server, char list[RPC_ADDRESSES_SIZE]);

/* A node answered at this numeric address. */
void rpc_server_answered(struct rpc_server *server, const char *address);

/* A call brought no answer from a node, so the name is looked up again, on a thread of its own.
 * Returns whether it has moved since the last answer: then try a new connection. */
bool rpc_server_failed(struct rpc_server *server);
