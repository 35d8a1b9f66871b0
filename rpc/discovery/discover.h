/* Finds the nodes of this machine by their files. It contacts nothing. */
#pragma once

#include "rpc/discovery/settings.h"

/* How likely a node is to serve a network, in rising order. */
enum rpc_presence {
    RPC_POSSIBLE,   /* only if its command line says so */
    RPC_CONFIGURED, /* its files select the network, and none of its networks is running */
    RPC_RUNNING,    /* by its lock or, where that cannot be asked, its cookie */
};

/* One network of one data directory. */
struct rpc_local_node {
    const struct block_chain *chain; /* a row of the table; "generic" if nothing names one */
    enum rpc_presence presence;
    bool is_stopped; /* for certain: it has run before, and holds no lock now */
    struct rpc_nodeconf conf;
};

struct rpc_discovery {
    struct rpc_local_node *nodes;
    size_t count;
    struct error fault; /* why a directory was left out; empty if none was */
    bool is_absent;     /* the fault is that `datadir` is not there, which may pass */
};

/* Lists every network of every node in the chains' usual directories or, unless it is NULL, in
 * `datadir`. `name` is empty, or one of the table's chains and the only one to look for. The caller
 * frees `nodes`. */
void rpc_discover(struct rpc_discovery *discovery, const struct block_chains *chains,
                  const char *name, const char *datadir);
