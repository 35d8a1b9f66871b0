#include "src/node/sync.h"

#include <math.h>

/* A main network is not without a block for this many spacings, within these seconds. */
enum {
    STALL_SPACINGS = 30,
    STALL_MIN = 1800,
    STALL_MAX = 7200,
};

void sync_note_height(struct sync_progress *progress, uint32_t height, double now)
{
    if (progress->since == 0 || height != progress->height)
        *progress = (struct sync_progress){height, now, now};
}

void sync_note_age(struct sync_progress *progress, double age, double now)
{
    progress->mined = fmin(progress->mined, now - age);
}

enum sync_state sync_judge(const struct sync_progress *progress, struct error *why,
                           const struct block_chain *chain, const struct rpc_identity *node,
                           double now)
{
    if (!chain->check_sync || chain->network == BLOCK_REGTEST)
        return SYNC_LEVEL;
    double still = now - progress->since;
    if (node->lag.text[0]) {
        error_format(why,
                     "the node is not synced: %s; wait until it is, or for a private chain set "
                     "check_sync = no under [chain %s]",
                     node->lag.text, chain->name);
        return SYNC_BEHIND;
    }
    if (node->blocks_missing && still < SYNC_STANDSTILL) {
        error_format(why,
                     "the node is not synced: it has %u blocks still to fetch; wait until it has "
                     "them",
                     node->blocks_missing);
        return SYNC_BEHIND;
    }
    /* Headers whose blocks never come, as of an invalid fork, must not stop mining for good. */
    if (node->blocks_missing) {
        error_format(why,
                     "the node stands still at height %u though it expects more blocks, so a "
                     "block mined on it may be worthless; check its peers and its log",
                     progress->height);
        return SYNC_DOUBTFUL;
    }
    if (chain->network == BLOCK_MAIN && chain->spacing &&
        now - progress->mined >
            fmin(STALL_MAX, fmax(STALL_MIN, (double)STALL_SPACINGS * chain->spacing))) {
        error_format(why,
                     "the node has had no new block for far longer than the chain's spacing, so "
                     "it may have stalled at height %u; check its peers and its log",
                     progress->height);
        return SYNC_DOUBTFUL;
    }
    return SYNC_LEVEL;
}
