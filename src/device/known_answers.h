/* Every Equihash solution of a few nonces, under each size's usual personalization. Byte i of the
 * header is 37 i + 11, but for the nonce in its last four. */
#pragma once

#include "block/algorithm.h"

struct known_answer {
    uint32_t nonce;
    uint32_t starts[16]; /* each solution's first four bytes, big-endian; then 0 */
};

/* At least 26 solutions, in a list that ends at a nonce with none. NULL if none are stored. */
const struct known_answer *known_answers(const struct block_pow *pow);
