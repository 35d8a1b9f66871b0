/* Getting what waits in the mempool into a run's first block. A node gives out the same template
 * until its tip changes or its own clock has moved on six seconds, which under setmocktime is
 * never. */
#pragma once

#include "src/node/upstream.h"

/* What is known of one node. Starts zeroed. */
struct mempool_check {
    enum {
        MEMPOOL_UNCHECKED,
        MEMPOOL_RENEWED, /* its templates have all that waited at the start and that it would mine
                          */
        MEMPOOL_STUCK,   /* its template on `parent` will not be renewed */
    } state;
    struct block_id parent;
};

/* Replaces an old template with the node's next, which may take seconds, or else adds what it
 * lacks. If neither can be done, that is a failure for the run's last block. */
MUST_USE bool mempool_complete(struct mempool_check *check, struct node_error *error,
                               struct upstream *upstream, json_t *template, bool is_last);
