/* Applies pace.h to the jobs of `mine`. These are calls of its policy: see src/miner.h. */
#pragma once

#include "src/miner.h"

/* Learns what a job does not tell: the time of its parent, and the node's unit of difficulty. */
MUST_USE bool pacer_read_template(struct miner *miner, struct node_error *error,
                                  struct upstream *upstream, json_t *template);

bool pacer_is_paused(struct miner *miner, struct error *why, const struct job *job);

/* Remote miners hash on during a pause. What they then find is dropped, but on a main network. */
bool pacer_may_submit(struct miner *miner, const struct job *job);

/* Has the node asked for a new template as soon as one may end the pause. */
void pacer_tick(struct miner *miner, double now);
