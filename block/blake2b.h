/* BLAKE2b (RFC 7693) as Equihash uses it: many digests of one input, each followed by a counter.
 * libsodium holds back two blocks of input, and so would compress the first again for each. */
#pragma once

#include <stddef.h>
#include <stdint.h>

enum {
    BLOCK_BLAKE2B_DIGEST_MAX = 64,
    BLOCK_BLAKE2B_PERSONAL_SIZE = 16,
};

/* May be copied, to go on from it more than once. */
struct block_blake2b {
    uint64_t chain[8];
    uint64_t size;      /* of the input so far */
    uint8_t block[128]; /* what is not compressed yet, and then zeros */
    size_t held;
};

void block_blake2b_start(struct block_blake2b *state, size_t digest_size,
                         const uint8_t personal[BLOCK_BLAKE2B_PERSONAL_SIZE]);
void block_blake2b_add(struct block_blake2b *state, const uint8_t *bytes, size_t size);

/* The digest is the first `digest_size` bytes. */
void block_blake2b_finish(struct block_blake2b *state, uint8_t digest[BLOCK_BLAKE2B_DIGEST_MAX]);
