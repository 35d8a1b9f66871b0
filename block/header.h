/* Block headers, of 80 or 140 bytes. */
#pragma once

#include "block/algorithm.h"
#include "block/hash.h"

/* With a solution and its length prefix. */
enum {
    BLOCK_HEADER_MAX = BLOCK_INPUT_MAX + 3 + BLOCK_SOLUTION_MAX
};

struct block_header {
    uint32_t version;
    struct block_id parent;
    struct block_txid merkle_root;
    uint8_t third_hash[32]; /* only in 140 bytes */
    uint32_t time;
    uint32_t bits;
    uint8_t nonce[32]; /* only the first 4 in 80 bytes */
};

/* To and from the algorithm's input_size bytes. */
void block_header_write(const struct block_algorithm *algorithm, uint8_t *input,
                        const struct block_header *header);
void block_header_read(const struct block_algorithm *algorithm, struct block_header *header,
                       const uint8_t *input);

/* Writes the header as a block holds it, and returns its size: the input and, for Equihash, the
 * solution with its length. A NULL solution stands for zeros. */
size_t block_header_seal(const struct block_algorithm *algorithm, uint8_t out[BLOCK_HEADER_MAX],
                         const uint8_t *input, const uint8_t *solution);
