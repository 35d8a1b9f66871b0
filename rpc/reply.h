/* From an HTTP reply to a JSON-RPC result, or to a failure that a user can act on. */
#pragma once

#include "rpc/failure.h"
#include "rpc/secrets.h"

#include <jansson.h>

enum {
    RPC_REPLY_MAX = 128 << 20, /* bytes */
    RPC_VALUES_MAX = 4 << 20,  /* JSON values in a reply: this caps the memory that parsing takes */
};

/* What was asked, and of whom. */
struct rpc_request {
    const char *method;
    const struct rpc_endpoint *endpoint;
    const struct rpc_secrets *secrets;
    bool is_batch;     /* then the result is the array of replies */
    bool was_admitted; /* the node has answered this client before */
};

/* `body` has a NUL after its `size` bytes. Returns the result, which the caller releases, or NULL
 * on failure. */
MUST_USE json_t *rpc_reply_read(struct rpc_failure *failure, const struct rpc_request *request,
                                long status, const char *body, size_t size);

/* What to do about a node that will not have the endpoint's credentials, or the lack of them. */
const char *rpc_reply_login_remedy(const struct rpc_endpoint *endpoint);
