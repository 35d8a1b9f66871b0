/* Asks several nodes once, to find those on the best chains. The order of the nodes is of no
 * account. */
#pragma once

#include "src/node/endpoints.h"
#include "src/node/upstream.h"

/* One identified upstream for each chain that the nodes serve. */
struct best_chains {
    struct upstream upstreams[OPTIONS_URLS_MAX];
    bool is_disputed[OPTIONS_URLS_MAX]; /* a chain with more work was passed over as invalid */
    size_t count;
};

/* The best chain has the most work among those that no node has declared invalid. `why` is set to
 * the last failure, if there is one. The caller closes each upstream's client. */
void best_chains_find(struct best_chains *best, struct error *why, const struct options *options,
                      const struct endpoints *endpoints);
