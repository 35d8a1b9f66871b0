/* Whether a node keeps up with its network. Plain data and pure functions. */
#pragma once

#include "rpc/node.h"

enum {
    SYNC_STANDSTILL = 120 /* seconds at one height after which missing blocks are not waited for */
};

enum sync_state {
    SYNC_LEVEL,
    SYNC_BEHIND,   /* do not mine */
    SYNC_DOUBTFUL, /* mine, but do not call it healthy */
};

/* Starts zeroed. */
struct sync_progress {
    uint32_t height;
    double since; /* when the node was first seen at that height; 0 before */
    double mined; /* when its tip was mined, as far as is known; by the same clock */
};

void sync_note_height(struct sync_progress *progress, uint32_t height, double now);

/* The tip is this many seconds old, by the node's own clock. */
void sync_note_age(struct sync_progress *progress, double age, double now);

/* Sets `why` unless the node is level. */
enum sync_state sync_judge(const struct sync_progress *progress, struct error *why,
                           const struct block_chain *chain, const struct rpc_identity *node,
                           double now);
