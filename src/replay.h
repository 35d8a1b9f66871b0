/* Taking up what earlier runs left in the journal. */
#pragma once

#include "src/run.h"
#include "src/source.h"

/* Gives the ledger this chain's pending blocks that no other process is submitting and, for `mine`,
 * its last settled ones. */
void replay_journal(const struct run *run, const struct chain_key *chain);
