/* When nodes disagree: asks one what it holds to be invalid, and whether it follows a chain that a
 * node before it does. A later node's objection does not count, since a backup that missed an
 * upgrade objects to the true chain. */
#pragma once

#include "src/node/nodes.h"

/* One node's, used by its poller. Starts zeroed. */
struct forks {
    double differs_since; /* from a later node; 0 while they agree */
    double asked;
    struct block_id asked_tip;
    struct rpc_invalid_tips checked[OPTIONS_URLS_MAX]; /* the earlier nodes', as last checked */
    struct block_id checked_tip;
};

/* Call it after each poll that the node answered; it seldom makes a call. What fails is tried again
 * the next time. */
void forks_check(struct forks *forks, struct nodes *nodes, size_t node, struct rpc_client *client,
                 const struct block_id *tip);
