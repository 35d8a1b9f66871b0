/* The calls of one attempt at a node. They block for as long as the node does. */
#pragma once

#include "src/node/upstream.h"
#include "src/submit/queue.h"

/* One thread's connection to one node. */
struct attempt_link {
    struct upstream upstream;
    const struct chain_key *chain; /* the run's */
    double identified;             /* when the node was last seen to be of the run's chain; or 0 */
    unsigned long connections;     /* the client's count at that time */
};

/* Sends the block, and finds where it stands. `answer` is set either way; false, with `error`, if
 * it holds no verdict. */
MUST_USE bool attempt_submit(struct attempt_link *link, struct answer *answer,
                             struct node_error *error, const struct attempt *attempt);

MUST_USE bool attempt_audit(struct attempt_link *link, struct rpc_place *place,
                            struct node_error *error, const struct found_block *block);
