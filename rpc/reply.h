/* From an HTTP reply to a JSON-RPC result, or to a failure that a user can act on. */
#pragma once

#include "rpc/client.h"

/* `body` has a NUL after its `size` bytes. Returns as rpc_call does. */
MUST_USE json_t *rpc_reply_read(struct rpc_failure *failure, const struct rpc_secrets *secrets,
                                const char *method, long status, const char *body, size_t size);
