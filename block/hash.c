#include "block/hash.h"

/* OpenSSL 3's EVP calls allocate a context for each digest, which costs more than hashing a merkle
 * node, and its first releases offer RIPEMD-160 there only through the legacy provider. */
#define OPENSSL_API_COMPAT 10101

#include <openssl/ripemd.h>
#include <openssl/sha.h>
#include <string.h>

bool block_id_equal(const struct block_id *a, const struct block_id *b)
{
    return memcmp(a->bytes, b->bytes, sizeof a->bytes) == 0;
}

void block_sha256(uint8_t digest[32], const uint8_t *data, size_t size)
{
    SHA256_CTX state;
    SHA256_Init(&state);
    SHA256_Update(&state, data, size);
    SHA256_Final(digest, &state);
}

void block_sha256d(uint8_t digest[32], const uint8_t *data, size_t size)
{
    block_sha256(digest, data, size);
    block_sha256(digest, digest, 32);
}

void block_hash160(uint8_t digest[20], const uint8_t *data, size_t size)
{
    uint8_t inner[32];
    block_sha256(inner, data, size);
    RIPEMD160(inner, sizeof inner, digest);
}
