/* Whom a shielded coinbase pays. By ZIP 213 its outputs are encrypted under a viewing key of zeros,
 * so that anyone can recover the key of each recipient and compare it with an address. */
#pragma once

#include "block/bech32.h"

enum {
    BLOCK_SHIELDED_KEYS_MAX = 4
};

enum block_pool {
    BLOCK_POOL_SAPLING,
    BLOCK_POOL_ORCHARD, /* and Ironwood, which has the same addresses */
};

/* Transmission keys: pk_d in Zcash's specification. */
struct block_shielded_keys {
    size_t count;
    bool is_partial; /* there are others, which could not be read */
    uint8_t keys[BLOCK_SHIELDED_KEYS_MAX][32];
};

/* Reads the key of a Sapling address, or those of a unified one (ZIP 316). */
MUST_USE bool block_shielded_address(struct block_shielded_keys *keys, struct error *error,
                                     const struct block_bech32 *address);

/* Adds the recipient of a whole Sapling output or Orchard action. */
void block_shielded_recover(struct block_shielded_keys *keys, enum block_pool pool,
                            const uint8_t *output);

bool block_shielded_share_key(const struct block_shielded_keys *a,
                              const struct block_shielded_keys *b);
