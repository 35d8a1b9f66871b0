/* A template's transactions: checked once, and reduced to what a header and a coinbase need. */
#pragma once

#include "block/merkle.h"
#include "block/template.h"
#include "block/transaction.h"

enum {
    BLOCK_COMMITMENT_SIZE = 38
};

struct block_body {
    struct block_merkle_branch branch;
    struct block_txid coinbase_id; /* of the node's coinbase, if there is one */
    /* BIP 141's output script: the node's, or else ours if any transaction has a witness. */
    uint8_t commitment[BLOCK_COMMITMENT_SIZE];
    bool has_commitment;
};

/* Checks all the template's transaction data, as hex and against the ids where that is possible. */
MUST_USE bool block_body_digest(struct block_body *body, struct error *error,
                                const struct block_template *template, enum block_tx_format format);

/* The hex of all that follows the coinbase in a block, for the caller to free; NULL if memory ran
 * out. */
MUST_USE char *block_body_hex(size_t *length, const struct block_template *template);
