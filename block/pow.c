#include "block/pow.h"

#include "block/equihash.h"
#include "block/groestl.h"
#include "block/header.h"

#include <openssl/evp.h>
#include <string.h>

enum {
    SCRYPT_COST = 1024
};

struct block_pow_hash block_pow_hash(const struct block_pow *pow, const uint8_t *input,
                                     const uint8_t *solution)
{
    const struct block_algorithm *algorithm = pow->algorithm;
    struct block_pow_hash hash = {0};
    uint8_t header[BLOCK_HEADER_MAX];
    switch (algorithm->family) {
    case BLOCK_MYR_GR:
        return block_myr_gr(input);
    case BLOCK_EQUIHASH:
        block_sha256d(hash.bytes, header, block_header_seal(algorithm, header, input, solution));
        break;
    case BLOCK_SCRYPT:
        if (!EVP_PBE_scrypt((const char *)input, algorithm->input_size, input,
                            algorithm->input_size, SCRYPT_COST, 1, 1, 0, hash.bytes,
                            sizeof hash.bytes))
            memset(hash.bytes, 0xff, sizeof hash.bytes);
        break;
    }
    return hash;
}

bool block_pow_check_solution(const struct block_pow *pow, struct error *error,
                              const uint8_t *input, const uint8_t *solution)
{
    if (pow->algorithm->family != BLOCK_EQUIHASH)
        return true;
    enum block_equihash_verdict verdict =
        block_equihash_verify(pow, input, pow->algorithm->input_size, solution);
    if (verdict != BLOCK_EQUIHASH_VALID)
        return error_set(error, "invalid Equihash solution: %s",
                         block_equihash_verdict_text(verdict));
    return true;
}

bool block_pow_check(const struct block_pow *pow, struct error *error, const uint8_t *input,
                     const uint8_t *solution, const struct block_target *target)
{
    if (!block_pow_check_solution(pow, error, input, solution))
        return false;
    struct block_pow_hash hash = block_pow_hash(pow, input, solution);
    if (!block_target_met(target, &hash))
        return error_set(error, "the hash %s is above the target", block_display(hash.bytes).text);
    return true;
}

void block_pow_set_nonce(const struct block_pow *pow, uint8_t *input, uint32_t nonce)
{
    block_store32(input + pow->algorithm->input_size - 4, nonce);
}
