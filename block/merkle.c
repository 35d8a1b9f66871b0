#include "block/merkle.h"

static struct block_txid join(const struct block_txid *left, const struct block_txid *right)
{
    struct block_txid pair[2] = {*left, *right}, parent;
    block_sha256d(parent.bytes, (const uint8_t *)pair, sizeof pair);
    return parent;
}

void block_merkle_branch(struct block_merkle_branch *branch, struct block_txid *leaves,
                         size_t count)
{
    for (branch->depth = 0; count; count /= 2) {
        branch->siblings[branch->depth++] = leaves[0];
        /* A last node without a partner is joined with itself. */
        for (size_t i = 1; i < count; i += 2)
            leaves[i / 2] = join(&leaves[i], &leaves[i + 1 < count ? i + 1 : i]);
    }
}

struct block_txid block_merkle_root(const struct block_merkle_branch *branch,
                                    const struct block_txid *first)
{
    struct block_txid node = *first;
    for (size_t i = 0; i < branch->depth; i++)
        node = join(&node, &branch->siblings[i]);
    return node;
}
