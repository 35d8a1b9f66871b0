/* The policies of the commands that mine on nodes. */
#pragma once

#include "src/miner.h"

enum {
    POLICY_GIVE_UP_AFTER =
        60 /* seconds that `generate` waits for a failing node, or for a verdict */
};

/* `mine`: it runs on, at its pace, and ends only when its blocks keep being rejected. */
extern const struct policy policy_mine;

/* `generate`: exactly so many blocks on the tip, one at a time, with each id on stdout. */
extern const struct policy policy_generate;

/* `generate` for blocks that need not follow the node's tip and clock. */
extern const struct policy policy_branch;

const struct policy *policy_choose(const struct options *options);

/* Starts to send the journal's pending blocks, and a poller for each node. */
MUST_USE bool policy_follow_tips(struct miner *miner, struct error *error);

/* Whether no block of ours on the job's parent awaits its verdict. */
bool policy_has_no_rival(struct miner *miner, struct error *why, const struct job *job);
