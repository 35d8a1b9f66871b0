/* JSON-RPC calls to one node, on one kept-alive connection. */
#pragma once

#include "rpc/failure.h"
#include "rpc/secrets.h"

#include <jansson.h>

/* One thread at a time may use it. */
struct rpc_client;

/* Connects at the first call. `endpoint` must outlive the client. A call fails after `timeout`
 * seconds, or never if that is 0. Returns NULL if memory is short. */
MUST_USE struct rpc_client *rpc_open(struct error *error, const struct rpc_endpoint *endpoint,
                                     double timeout);

/* Takes NULL. */
void rpc_close(struct rpc_client *client);

/* Calls `method`. `params` formats the JSON between the brackets of its parameter array. Returns
 * the result, which the caller releases, or NULL on failure: a result of null is json_null().
 *
 * A server that says to slow down (HTTP 429, or 503 with Retry-After) slows all clients
 * of the endpoint. A call waits its turn and tries again by itself; if the refusals last more than
 * a few seconds it fails with RPC_NO_ANSWER and that status. submitblock never waits its turn, and
 * is tried again until the timeout. A client without a timeout never waits its turn. No call waits
 * for a name lookup once any has been answered. */
MUST_USE PRINTF_LIKE(4) json_t *rpc_call(struct rpc_client *client, struct rpc_failure *failure,
                                         const char *method, const char *params, ...);

/* Calls `method` once for each array in `params`, which is not empty, in one JSON-RPC batch.
 * Returns the results in that order, with json_null() for a call that the node refused. NULL on
 * failure, as where the node or a gateway takes no batches, or none so large. */
MUST_USE json_t *rpc_call_each(struct rpc_client *client, struct rpc_failure *failure,
                               const char *method, const json_t *params);

/* Has `keep_waiting` called ten times a second, on the caller's thread, while a call has no reply.
 * If it returns false the call is abandoned, and fails with RPC_NO_ANSWER. */
void rpc_on_wait(struct rpc_client *client, bool (*keep_waiting)(void *context), void *context);

/* Has `prepare` called, on the caller's thread, between connecting and sending each request. */
void rpc_on_connected(struct rpc_client *client, void (*prepare)(void *context), void *context);

/* Words from this node, made fit to show and to store. */
struct rpc_quote rpc_quote(const struct rpc_client *client, const char *words);

/* Closes the connection. The next call makes another. */
void rpc_hang_up(struct rpc_client *client);

/* How many connections the client has made. When it rises, another node may be behind the URL. */
unsigned long rpc_connections(const struct rpc_client *client);
