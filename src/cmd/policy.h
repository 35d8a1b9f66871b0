/* The policies of the commands that mine. */
#pragma once

#include "src/miner.h"

/* `mine` on nodes: it runs on, and ends only when its blocks keep being rejected. */
extern const struct policy policy_mine;

/* `generate`: exactly so many blocks, one at a time, with each id on stdout. */
extern const struct policy policy_generate;

/* What both wait for: that no block of ours on the job's parent awaits its verdict. */
bool policy_has_no_rival(struct miner *miner, struct error *why, const struct job *job);
