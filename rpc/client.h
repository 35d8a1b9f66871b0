/* JSON-RPC calls to one node, on one kept-alive connection. */
#pragma once

#include "rpc/secrets.h"

#include <jansson.h>

enum {
    RPC_REPLY_MAX = 128 << 20, /* bytes */
    RPC_VALUES_MAX = 4 << 20,  /* JSON values in a reply: this caps the memory that parsing takes */
};

enum rpc_fault {
    RPC_UNREACHABLE, /* no connection, so the node saw nothing */
    RPC_DENIED,      /* the credentials were refused, or cannot be read */
    RPC_NO_ANSWER,   /* lost, cut, late, busy or not JSON-RPC: the call may have had its effect */
    RPC_REFUSED,     /* the node answered with an error, whose number is `code` */
    RPC_MALFORMED,   /* the result is not of the form that the call must have */
};

/* The nodes' error numbers that adit tells apart. */
enum rpc_code {
    RPC_CODE_NO_MINER_ADDRESS = 0,
    RPC_CODE_NOT_FOUND = -5,
    RPC_CODE_BAD_PARAMETER = -8,
    RPC_CODE_NO_PEERS = -9,
    RPC_CODE_SYNCING = -10,
    RPC_CODE_UNDECODABLE = -22,
    RPC_CODE_BLOCK_INVALID = -25,
    RPC_CODE_WARMING_UP = -28,
    RPC_CODE_NO_METHOD = -32601,
};

struct rpc_failure {
    enum rpc_fault fault;
    int code;           /* RPC_REFUSED: the node's number. Else the HTTP status, or 0 */
    struct error error; /* the node's words and the remedy; holds no credentials */
};

/* Fills a failure, as an expression that is false. */
#define rpc_fail(failure, fault_, code_, ...)                                                      \
    ((failure)->fault = (fault_), (failure)->code = (code_),                                       \
     error_set(&(failure)->error, __VA_ARGS__))

/* Whether the call came back with the node's answer, however unwelcome. */
bool rpc_was_answered(const struct rpc_failure *failure);

/* Whether the node answered with this error number. */
bool rpc_refused_with(const struct rpc_failure *failure, enum rpc_code code);

/* One thread at a time may use it. */
struct rpc_client;

/* Connects at the first call. `endpoint` must outlive the client. A call fails after `timeout`
 * seconds, or never if that is 0. Returns NULL if memory is short. */
MUST_USE struct rpc_client *rpc_open(struct error *error, const struct rpc_endpoint *endpoint,
                                     double timeout);

/* Takes NULL. */
void rpc_close(struct rpc_client *client);

/* Calls `method`. `params` formats the JSON between the brackets of its parameter array. Returns
 * the result, which the caller releases, or NULL on failure: a result of null is json_null(). */
MUST_USE PRINTF_LIKE(4) json_t *rpc_call(struct rpc_client *client, struct rpc_failure *failure,
                                         const char *method, const char *params, ...);

/* Has `keep_waiting` called ten times a second, on the caller's thread, while a call has no reply.
 * If it returns false the call is abandoned, and fails with RPC_NO_ANSWER. */
void rpc_on_wait(struct rpc_client *client, bool (*keep_waiting)(void *context), void *context);

/* Words from this node, made fit to show and to store. */
struct rpc_quote rpc_quote(const struct rpc_client *client, const char *words);

/* Closes the connection. The next call makes another. */
void rpc_hang_up(struct rpc_client *client);

/* How many connections the client has made. When it rises, another node may be behind the URL. */
unsigned long rpc_connections(const struct rpc_client *client);
