/* Which of several nodes to mine on, and whose verdicts to believe. Plain data and pure functions.
 * The nodes stand in their order of preference. */
#pragma once

#include "rpc/node.h"

/* In seconds. */
enum {
    FAILOVER_LEASE = 10,  /* that a job is mined after its node last confirmed it */
    FAILOVER_SILENCE = 2, /* without that, after which any other node is preferred */
    FAILOVER_GRACE = 3,   /* for a node that trails a later one to catch up, or to object */
    FAILOVER_START = 1,   /* for all nodes to show their tips, once one has */
};

/* Zeroed, a node has not been heard from. */
struct failover_node {
    /* The tip outlasts the node's going down: what it has shown, the network has. */
    struct chain_tip tip;
    double first_shown;    /* when the node first showed a tip */
    double confirmed;      /* when it last showed the job's parent to be its tip */
    double expiry;         /* of the job */
    double trailing_since; /* set by failover_update, with is_trailing */
    bool is_trailing;
    bool has_tip;
    bool has_job;    /* on its tip */
    bool has_failed; /* ever */
    bool is_silent;  /* its last call got no answer */
    bool is_own_tip; /* the tip is a block of ours */
    bool is_invalid; /* its chain holds a block that an earlier node has declared invalid */
};

/* Whether a's chain has more work than b's or, if either's is unknown, more blocks. */
bool failover_is_ahead(const struct chain_tip *a, const struct chain_tip *b);

/* The first node with the best valid chain, if that is ahead of this node's; else `count`. */
size_t failover_leader(const struct failover_node *nodes, size_t count, size_t node);

/* Call it after any change to a tip or to is_invalid, before the two below. */
void failover_update(struct failover_node *nodes, size_t count, double now);

/* The node whose job to mine, or `count` for none. */
size_t failover_choose(const struct failover_node *nodes, size_t count, double now);

/* Whether the node's chain is known to be the best as far as this height. */
bool failover_may_judge(const struct failover_node *nodes, size_t count, size_t node,
                        uint32_t height, double now);
