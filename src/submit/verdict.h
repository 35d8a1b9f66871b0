/* The rules for getting a find to the nodes: when to try again, and whose verdict counts. Plain
 * data and pure functions. */
#pragma once

#include "src/journal/found_block.h"

/* One try at getting a find to a node. */
struct attempt {
    const struct find *find; /* a reference, which queue_report drops */
    size_t node;
    bool is_trusted; /* this run found it on this node's template, and has no word of the node's
                        being swapped */
    bool is_settled; /* by another node's verdict */
    bool is_unasked; /* replayed, and perhaps on the chain already */

    /* The outcome. */
    enum attempt_result {
        ATTEMPT_VERDICT,
        ATTEMPT_WAS_THERE, /* it was on the chain without being sent */
        ATTEMPT_SENT,      /* perhaps; no verdict came */
        ATTEMPT_NOT_SENT,
        ATTEMPT_FOREIGN, /* the node is of another chain */
    } result;
    enum rpc_verdict verdict;
    struct rpc_reason reason;
};

/* A find's progress at one node. Zeroed, it is due at once. */
struct delivery {
    double due; /* infinite once the node has given its verdict */
    unsigned tries;
    double ignored_since; /* or 0: when the node first took the block without adding it */
    bool is_premature;
    bool is_foreign;
    struct fate fate; /* pending until the node gives a verdict */
};

/* Takes in the outcome of an attempt that ended at `now`. */
void delivery_record(struct delivery *delivery, const struct attempt *attempt, double now);

/* The find's fate, given its delivery at each node. `origin` is the node whose template it was
 * built on, or `count` if that is none of them. */
struct fate delivery_decide(const struct delivery *deliveries, size_t count, size_t origin);
