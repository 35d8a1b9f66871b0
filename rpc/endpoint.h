/* Where one node or pool listens, and how to log in to it. */
#pragma once

#include "rpc/text.h"

#include <limits.h>

enum {
    RPC_URL_MAX = 1024,    /* sizes count the NUL */
    RPC_SECRET_MAX = 1024, /* a user name or a password */
};

enum rpc_scheme {
    RPC_HTTP,
    RPC_HTTPS,
    RPC_STRATUM_TCP,
    RPC_STRATUM_SSL,
};

/* Plain data; may be copied. An empty string stands for "none". At most one of `password` and
 * `cookie_path` is set; with neither, calls carry no credentials. */
struct rpc_endpoint {
    enum rpc_scheme scheme;
    /* Fit to show and to store: "http://127.0.0.1:8332/". A path or query may hold a key, so a
     * short digest stands for it, as in "https://node.example/...1a2b3c". */
    char url[RPC_URL_MAX];
    char request_url[RPC_URL_MAX]; /* with the real path and query; never show it */
    char host[RPC_HOST_SIZE];      /* an IPv6 address keeps its brackets */
    unsigned port;
    bool is_loopback; /* the host is localhost, in 127.0.0.0/8, or ::1 */
    char user[RPC_SECRET_MAX];
    char password[RPC_SECRET_MAX];
    char cookie_path[PATH_MAX]; /* need not exist yet: a node writes it anew at each start */
    char ca_file[PATH_MAX];     /* trust for https, in place of the system's */
};

/* Fills a whole endpoint from [SCHEME://][USER:PASSWORD@]HOST[:PORT][/PATH]. The credentials may
 * be percent-encoded. The error never quotes the text, which may hold a password. */
MUST_USE bool rpc_endpoint_parse(struct rpc_endpoint *endpoint, struct error *error,
                                 const char *text);

/* The endpoint at which this machine reaches a server that it runs. `host` is what that binds, with
 * no brackets; it may be a wildcard, or empty. */
MUST_USE bool rpc_endpoint_of_listener(struct rpc_endpoint *endpoint, struct error *error,
                                       const char *host, unsigned port);

/* The path and query, from the first slash on; empty for a pool. Never show it. */
const char *rpc_endpoint_path(const struct rpc_endpoint *endpoint);

/* Whether the host, written as in a URL, is this machine. */
bool rpc_host_is_loopback(const char *host);

/* Whether the endpoint has a password or a cookie. */
bool rpc_endpoint_has_credentials(const struct rpc_endpoint *endpoint);

bool rpc_endpoint_is_pool(const struct rpc_endpoint *endpoint);
