/* Keeping credentials out of text that a node, or a server in its place, sends back. */
#pragma once

#include "rpc/endpoint.h"

#include <stddef.h>

/* Zeroed, it holds none. */
struct rpc_secrets {
    char password[RPC_SECRET_MAX];
    char encoded[3 * RPC_SECRET_MAX]; /* as in the Authorization header */
    char path[RPC_URL_MAX];           /* the URL's, with its query */
    char decoded_path[RPC_URL_MAX];
};

/* `login` is USER:PASSWORD. */
void rpc_secrets_set(struct rpc_secrets *secrets, const char *login);

void rpc_secrets_set_path(struct rpc_secrets *secrets, const char *path);

/* The first line of a node's words, cut short if need be, with "***" for each secret in it. */
struct rpc_quote {
    char text[200];
};

struct rpc_quote rpc_secrets_quote(const struct rpc_secrets *secrets, const char *words);
