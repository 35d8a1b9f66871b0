/* Trying the chosen proof of work on a block that the node has already accepted. */
#pragma once

#include "block/chain.h"

enum block_tip_verdict {
    BLOCK_TIP_PASS,
    BLOCK_TIP_FAIL,           /* the parameters are wrong: nothing mined with them would count */
    BLOCK_TIP_NOT_APPLICABLE, /* this block can say nothing about them */
    BLOCK_TIP_BEFORE_FORK,    /* nor can this one, which has a place for a solution, but none */
};

/* `pow` is what the next block will be mined with. `hex` is the tip at `height`, as getblockheader
 * or getblock gives it raw; only the header is read. Sets `why` unless the tip passes. */
MUST_USE enum block_tip_verdict block_tip_check(const struct block_chain *chain, struct error *why,
                                                const struct block_pow *pow, uint32_t height,
                                                const char *hex);
