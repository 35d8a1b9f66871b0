#include "block/equihash.h"

#include "block/bytes.h"

#include <pthread.h>
#include <sodium.h>
#include <stdlib.h>
#include <string.h>

enum {
    K_MAX = 9
};

/* A hash, or a sum of hashes, cut into the k + 1 digits that the levels cancel one by one. */
struct digits {
    uint32_t values[K_MAX + 1];
};

static unsigned digit_bits(const struct block_algorithm *algorithm)
{
    return algorithm->n / (algorithm->k + 1);
}

static size_t index_count(const struct block_algorithm *algorithm)
{
    return (size_t)1 << algorithm->k;
}

/* Cuts a big-endian string of bits into `count` numbers. */
static void split(uint32_t *numbers, size_t count, unsigned bits, const uint8_t *bytes)
{
    uint64_t window = 0;
    unsigned held = 0;
    for (size_t i = 0; i < count; i++) {
        for (; held < bits; held += 8)
            window = window << 8 | *bytes++;
        held -= bits;
        numbers[i] = (uint32_t)(window >> held & ((UINT64_C(1) << bits) - 1));
    }
}

void block_equihash_unpack(const struct block_algorithm *algorithm, uint32_t *indices,
                           const uint8_t *solution)
{
    split(indices, index_count(algorithm), digit_bits(algorithm) + 1, solution);
}

void block_equihash_pack(const struct block_algorithm *algorithm, uint8_t *solution,
                         const uint32_t *indices)
{
    unsigned bits = digit_bits(algorithm) + 1;
    uint64_t window = 0;
    unsigned held = 0;
    for (size_t i = 0; i < index_count(algorithm); i++) {
        window = window << bits | indices[i];
        for (held += bits; held >= 8; held -= 8)
            *solution++ = (uint8_t)(window >> (held - 8));
    }
    if (held)
        *solution = (uint8_t)(window << (8 - held));
}

void block_equihash_order(const struct block_algorithm *algorithm, uint32_t *indices)
{
    size_t count = index_count(algorithm);
    for (size_t half = 1; half < count; half *= 2)
        for (uint32_t *left = indices; left < indices + count; left += 2 * half) {
            if (left[0] <= left[half])
                continue;
            for (size_t i = 0; i < half; i++) {
                uint32_t moved = left[i];
                left[i] = left[half + i];
                left[half + i] = moved;
            }
        }
}

static int compare_indices(const void *a, const void *b)
{
    uint32_t left = *(const uint32_t *)a, right = *(const uint32_t *)b;
    return (left > right) - (left < right);
}

bool block_equihash_distinct(const struct block_algorithm *algorithm, const uint32_t *indices)
{
    uint32_t sorted[BLOCK_EQUIHASH_INDICES_MAX];
    size_t count = index_count(algorithm);
    memcpy(sorted, indices, count * sizeof *sorted);
    qsort(sorted, count, sizeof *sorted, compare_indices);
    for (size_t i = 1; i < count; i++)
        if (sorted[i - 1] == sorted[i])
            return false;
    return true;
}

void block_equihash_personal(const struct block_pow *pow,
                             uint8_t personal[BLOCK_EQUIHASH_PERSONAL_SIZE])
{
    memcpy(personal, pow->pers, BLOCK_PERS_SIZE);
    block_store32(personal + BLOCK_PERS_SIZE, pow->algorithm->n);
    block_store32(personal + BLOCK_PERS_SIZE + 4, pow->algorithm->k);
}

/* libsodium picks its fastest BLAKE2b here. */
static void start_sodium(void)
{
    if (sodium_init() < 0)
        abort();
}

static void hash_indices(const struct block_pow *pow, struct digits *hashes, const uint8_t *input,
                         size_t input_size, const uint32_t *indices)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, start_sodium);

    const struct block_algorithm *algorithm = pow->algorithm;
    unsigned parts = 512 / algorithm->n, part_size = algorithm->n / 8;
    uint8_t personal[BLOCK_EQUIHASH_PERSONAL_SIZE];
    block_equihash_personal(pow, personal);
    crypto_generichash_blake2b_state start;
    crypto_generichash_blake2b_init_salt_personal(&start, NULL, 0, parts * part_size, NULL,
                                                  personal);
    crypto_generichash_blake2b_update(&start, input, input_size);

    for (size_t i = 0; i < index_count(algorithm); i++) {
        uint8_t counter[4], digest[crypto_generichash_blake2b_BYTES_MAX];
        block_store32(counter, indices[i] / parts);
        crypto_generichash_blake2b_state state = start;
        crypto_generichash_blake2b_update(&state, counter, sizeof counter);
        crypto_generichash_blake2b_final(&state, digest, parts * part_size);
        split(hashes[i].values, algorithm->k + 1, digit_bits(algorithm),
              digest + indices[i] % parts * part_size);
    }
}

static bool is_ordered(const struct block_algorithm *algorithm, const uint32_t *indices)
{
    size_t count = index_count(algorithm);
    for (size_t half = 1; half < count; half *= 2)
        for (size_t left = 0; left < count; left += 2 * half)
            if (indices[left] > indices[left + half])
                return false;
    return true;
}

enum block_equihash_verdict block_equihash_verify(const struct block_pow *pow, const uint8_t *input,
                                                  size_t input_size, const uint8_t *solution)
{
    const struct block_algorithm *algorithm = pow->algorithm;
    uint32_t indices[BLOCK_EQUIHASH_INDICES_MAX] = {0};
    block_equihash_unpack(algorithm, indices, solution);
    if (!block_equihash_distinct(algorithm, indices))
        return BLOCK_EQUIHASH_DUPLICATE;
    if (!is_ordered(algorithm, indices))
        return BLOCK_EQUIHASH_ORDER;

    /* Each subtree's sum gathers in the place of its first leaf. */
    struct digits sums[BLOCK_EQUIHASH_INDICES_MAX] = {0};
    hash_indices(pow, sums, input, input_size, indices);
    for (unsigned level = 0; level < algorithm->k; level++) {
        size_t half = (size_t)1 << level;
        for (size_t left = 0; left < index_count(algorithm); left += 2 * half) {
            for (unsigned digit = level; digit <= algorithm->k; digit++)
                sums[left].values[digit] ^= sums[left + half].values[digit];
            if (sums[left].values[level])
                return BLOCK_EQUIHASH_COLLISION;
        }
    }
    return sums[0].values[algorithm->k] ? BLOCK_EQUIHASH_NONZERO : BLOCK_EQUIHASH_VALID;
}

const char *block_equihash_verdict_text(enum block_equihash_verdict verdict)
{
    static const char *const texts[] = {
        [BLOCK_EQUIHASH_VALID] = "valid",
        [BLOCK_EQUIHASH_DUPLICATE] = "an index appears twice",
        [BLOCK_EQUIHASH_ORDER] = "the indices are out of order",
        [BLOCK_EQUIHASH_COLLISION] = "a pair of hashes does not collide",
        [BLOCK_EQUIHASH_NONZERO] = "the hashes do not sum to zero",
    };
    return texts[verdict];
}
