/* Why a call to a node failed. */
#pragma once

#include "block/error.h"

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
static inline bool rpc_was_answered(const struct rpc_failure *failure)
{
    return failure->fault == RPC_REFUSED || failure->fault == RPC_MALFORMED;
}

/* Whether the node answered with this error number. */
static inline bool rpc_refused_with(const struct rpc_failure *failure, enum rpc_code code)
{
    return failure->fault == RPC_REFUSED && failure->code == code;
}
