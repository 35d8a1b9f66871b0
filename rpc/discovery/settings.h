/* A node's own configuration, read as the node reads it. */
#pragma once

#include "block/chain.h"
#include "rpc/endpoint.h"

/* How the node would serve one network. Plain data; empty text stands for "none". */
struct rpc_nodeconf {
    bool is_selected;         /* the files choose this network, though the command line may not */
    char directory[PATH_MAX]; /* the network's own */
    char host[RPC_HOST_SIZE]; /* as in a URL; loopback if the node listens there at all */
    unsigned port;            /* 0 if RPC is off, or neither the files nor the chain name one */
    bool has_remote_client;   /* rpcconnect sends the node's own client to another machine */
    char user[RPC_SECRET_MAX];
    char password[RPC_SECRET_MAX];
    char cookie_path[PATH_MAX]; /* where the cookie lies, if the node writes one */
};

struct rpc_nodefiles {
    const char *datadir;
    bool is_datadir_typed; /* as by -datadir, which a datadir in the file does not override */
    const char *conf;      /* the file's path; a missing file counts as empty */
};

/* Reads the file, those it leads to and, for Zebra's kind, adit's own environment: for the chain's
 * network and in the chain's dialect. No error holds a password. */
MUST_USE bool rpc_nodeconf_read(struct rpc_nodeconf *conf, struct error *error,
                                const struct block_chain *chain, const struct rpc_nodefiles *files);
