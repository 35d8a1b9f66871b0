/* Taking up what earlier runs left in the journal. */
#pragma once

#include "src/node/session.h"
#include "src/work/miner.h"

/* Gives the queue this chain's pending blocks that no other process is submitting and, for `mine`,
 * its last settled ones. */
void replay_journal(const struct miner *run, const struct chain_key *chain);
