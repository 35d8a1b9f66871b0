/* Equihash: the plain verifier, and the solution format that solvers must produce.
 *
 * Every function takes any Equihash algorithm with k <= 9, n <= 256 and a multiple of 8, and
 * n / (k + 1) a whole number below 31; it need not be a row of the table. A solution has 2^k
 * indices of n / (k + 1) + 1 bits. */
#pragma once

#include "block/algorithm.h"

enum {
    BLOCK_EQUIHASH_INDICES_MAX = 512,
    BLOCK_EQUIHASH_PERSONAL_SIZE = 16,
};

/* The first rule that a solution breaks, in the order of checking. */
enum block_equihash_verdict {
    BLOCK_EQUIHASH_VALID,
    BLOCK_EQUIHASH_DUPLICATE, /* an index appears twice */
    BLOCK_EQUIHASH_ORDER,     /* a left subtree does not start with the lower index */
    BLOCK_EQUIHASH_COLLISION, /* two subtrees differ in the bits that their level must cancel */
    BLOCK_EQUIHASH_NONZERO,   /* the hashes do not sum to zero in their last bits */
};

/* `solution` is packed, algorithm->solution_size bytes. `input` may have any size. */
MUST_USE enum block_equihash_verdict block_equihash_verify(const struct block_pow *pow,
                                                           const uint8_t *input, size_t input_size,
                                                           const uint8_t *solution);

/* A phrase for a log, such as "an index appears twice". */
const char *block_equihash_verdict_text(enum block_equihash_verdict verdict);

/* BLAKE2b's personal bytes. Its digest has (512 / n) * (n / 8) bytes, and index i owns part
 * i % (512 / n) of the digest of the input followed by i / (512 / n) in four bytes. */
void block_equihash_personal(const struct block_pow *pow,
                             uint8_t personal[BLOCK_EQUIHASH_PERSONAL_SIZE]);

/* Swaps subtrees of the 2^k indices into the one order that is valid. */
void block_equihash_order(const struct block_algorithm *algorithm, uint32_t *indices);

void block_equihash_pack(const struct block_algorithm *algorithm, uint8_t *solution,
                         const uint32_t *indices);
void block_equihash_unpack(const struct block_algorithm *algorithm, uint32_t *indices,
                           const uint8_t *solution);
