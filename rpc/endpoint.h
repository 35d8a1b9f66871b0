/* Where one node or pool listens, and how to log in to it. */
#pragma once

#include "block/error.h"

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
    char url[RPC_URL_MAX]; /* "http://127.0.0.1:8332/"; holds no credentials, so it may be logged */
    char host[256];        /* an IPv6 address keeps its brackets */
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

/* Whether the host, written as in a URL, is this machine. */
bool rpc_host_is_loopback(const char *host);

/* Whether the endpoint has a password or a cookie. */
bool rpc_endpoint_has_credentials(const struct rpc_endpoint *endpoint);

bool rpc_endpoint_is_pool(const struct rpc_endpoint *endpoint);
