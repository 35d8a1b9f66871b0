/* Building a coinbase transaction. */
#pragma once

#include "block/body.h"
#include "block/script.h"

enum {
    BLOCK_COINBASE_SCRIPT_MAX = 100,
    BLOCK_COINBASE_SCRIPT_AT = 4 + 1 + 36 + 1, /* in the form without a witness */
    BLOCK_COINBASE_MAX = 320,
};

struct block_coinbase {
    uint32_t version;
    uint8_t script[BLOCK_COINBASE_SCRIPT_MAX];
    size_t script_size;
    uint64_t value;
    uint8_t payout[BLOCK_SCRIPT_MAX];
    size_t payout_size;
    const uint8_t *commitment; /* BLOCK_COMMITMENT_SIZE bytes, or NULL */
    bool has_witness;
};

/* Begins the script with the height (BIP 34). */
void block_coinbase_start(struct block_coinbase *coinbase, uint32_t height);

/* Adds a push to the script. Fails, and changes nothing, beyond 75 bytes or the script's limit. */
MUST_USE bool block_coinbase_push(struct block_coinbase *coinbase, const void *bytes, size_t size);

/* Returns the size written. */
size_t block_coinbase_write(const struct block_coinbase *coinbase, uint8_t out[BLOCK_COINBASE_MAX]);

struct block_txid block_coinbase_id(const struct block_coinbase *coinbase);
