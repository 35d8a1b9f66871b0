/* Opening a connection to a pool. */
#pragma once

#include "rpc/endpoint.h"

#include <event2/bufferevent.h>

/* Connects to each of the host's addresses in turn, and blocks meanwhile. Under TLS the handshake
 * follows in the event loop, and fails unless the certificate is trusted and the host's own.
 * Returns NULL on failure. */
MUST_USE struct bufferevent *dial_open(struct error *error, struct event_base *base,
                                       const struct rpc_endpoint *endpoint, unsigned port);

/* Says why the connection has ended, from the flags of its event callback. */
void dial_explain(struct error *error, struct bufferevent *stream, short what);
