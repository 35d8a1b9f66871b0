/* Sleeping between polls of the tip, and waking early on news. News is only a hint: whoever wakes
 * asks the node. */
#pragma once

#include "rpc/client.h"

/* One thread waits on it and subscribes it. It lasts as long as the process. */
struct rpc_notify;

MUST_USE struct rpc_notify *rpc_notify_open(struct error *error);

/* Returns false after `seconds`, or true as soon as there is news or has been since the last call.
 */
bool rpc_notify_wait(struct rpc_notify *notify, double seconds);

/* Any thread may bring news. */
void rpc_notify_wake(struct rpc_notify *notify);

/* Takes news from the ZMQ hashblock publisher at `address`, in place of any other. */
MUST_USE bool rpc_notify_subscribe(struct rpc_notify *notify, struct error *error,
                                   const char *address);

/* Where the node publishes hashblock, or false if it announces no such thing. The host is always
 * the endpoint's own, whichever the node names. */
MUST_USE bool rpc_notify_announced(struct rpc_client *client, char address[RPC_URL_MAX],
                                   const struct rpc_endpoint *endpoint);
