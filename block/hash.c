#include "block/hash.h"

#include <openssl/evp.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

/* Looking a digest up by name costs more than hashing a merkle node, so it is done once. */
static EVP_MD *sha256;
static pthread_once_t sha256_once = PTHREAD_ONCE_INIT;

static void fetch_sha256(void)
{
    sha256 = EVP_MD_fetch(NULL, "SHA256", NULL);
}

static void hash(const EVP_MD *kind, uint8_t *digest, const uint8_t *data, size_t size)
{
    if (!kind || !EVP_Digest(data, size, digest, NULL, kind, NULL))
        abort();
}

bool block_id_equal(const struct block_id *a, const struct block_id *b)
{
    return memcmp(a->bytes, b->bytes, sizeof a->bytes) == 0;
}

void block_sha256(uint8_t digest[32], const uint8_t *data, size_t size)
{
    pthread_once(&sha256_once, fetch_sha256);
    hash(sha256, digest, data, size);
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
    hash(EVP_ripemd160(), digest, inner, sizeof inner);
}
