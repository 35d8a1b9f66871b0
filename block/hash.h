/* Hashes. Each type holds wire order; block_display() prints it as nodes do. */
#pragma once

#include "block/bytes.h"

struct block_id {
    uint8_t bytes[32];
};

/* A transaction id, or a node of a merkle tree over such ids. */
struct block_txid {
    uint8_t bytes[32];
};

/* What is compared with a target, as a little-endian number. */
struct block_pow_hash {
    uint8_t bytes[32];
};

bool block_id_equal(const struct block_id *a, const struct block_id *b);

/* These may run on any thread, and `digest` may overlap `data`. */
void block_sha256(uint8_t digest[32], const uint8_t *data, size_t size);
void block_sha256d(uint8_t digest[32], const uint8_t *data, size_t size);

/* RIPEMD-160 of SHA-256: what an address holds of a key or a script. */
void block_hash160(uint8_t digest[20], const uint8_t *data, size_t size);
