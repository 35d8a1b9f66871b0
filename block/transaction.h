/* Reading transactions, as far as a miner must. */
#pragma once

#include "block/hash.h"
#include "block/shielded.h"

enum block_tx_format {
    BLOCK_TX_WITNESS,  /* Bitcoin's, which may have a witness */
    BLOCK_TX_SHIELDED, /* Zcash's, which may have shielded bundles */
};

struct block_tx_ids {
    struct block_txid txid;
    struct block_txid whole; /* with the witness; equal to `txid` where there is none */
};

/* Computes the ids, and may overwrite `bytes`. False where they are no plain hash of the bytes:
 * Zcash from version 5, and Litecoin's extension transactions. */
MUST_USE bool block_tx_ids(struct block_tx_ids *ids, enum block_tx_format format, uint8_t *bytes,
                           size_t size);

/* The script points into the transaction. */
struct block_output {
    uint64_t value;
    const uint8_t *script;
    size_t script_size;
};

/* What a coinbase pays. */
struct block_coinbase_view {
    uint32_t version;                      /* without Zcash's flag in the top bit */
    bool shielded;                         /* it has shielded outputs */
    uint64_t shielded_value;               /* what they hold; 0 in a format that is not known */
    struct block_shielded_keys recipients; /* of those */
    uint64_t output_count;
    struct block_output first, largest; /* of the transparent outputs, if any */
};

/* Fails unless the bytes are a transaction with a coinbase's one input. */
MUST_USE bool block_coinbase_read(struct block_coinbase_view *view, enum block_tx_format format,
                                  const uint8_t *bytes, size_t size);
