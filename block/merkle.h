/* Bitcoin's merkle tree, for a list of which only the first leaf changes. */
#pragma once

#include "block/hash.h"

/* The siblings on the way from the first leaf to the root. */
struct block_merkle_branch {
    struct block_txid siblings[64];
    size_t depth;
};

/* `leaves` are all but the first, and are overwritten. */
void block_merkle_branch(struct block_merkle_branch *branch, struct block_txid *leaves,
                         size_t count);

struct block_txid block_merkle_root(const struct block_merkle_branch *branch,
                                    const struct block_txid *first);
