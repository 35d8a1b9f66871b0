/* From the options to the nodes to call. Reads files only: it contacts nothing. */
#pragma once

#include "rpc/endpoint.h"
#include "src/config/options.h"

/* Plain data; may be copied. */
struct endpoints {
    size_t count; /* at least 1, in the order of preference */
    struct rpc_endpoint endpoints[OPTIONS_URLS_MAX];
};

/* The values are the exit codes that the outcomes deserve. */
enum endpoints_result {
    ENDPOINTS_FOUND = 0,
    ENDPOINTS_WRONG_USAGE = 2, /* several nodes run, or the only node's files are of no use */
    ENDPOINTS_NO_NODE = 3,     /* none yet: a later call may find one that has started since */
};

/* Gives each --url its credentials or, with no --url, discovers one local node. */
MUST_USE enum endpoints_result endpoints_find(struct endpoints *nodes, struct error *error,
                                              const struct options *options);
