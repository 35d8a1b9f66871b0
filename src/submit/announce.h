/* Tells the user of a block: in the log, as an event, and with the terminal's bell. Neither call
 * blocks. */
#pragma once

#include "src/miner.h"
#include "src/submit/queue.h"

void announce_found(const struct miner *miner, const struct found_block *block);
void announce_outcome(const struct miner *miner, const struct submit_news *news);
