#include "block/equihash.h"

#include "block/blake2b.h"
#include "block/bytes.h"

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

/* By a hash table with open addressing, which holds each index plus one. */
static bool are_distinct(const struct block_algorithm *algorithm, const uint32_t *indices)
{
    uint32_t seen[4 * BLOCK_EQUIHASH_INDICES_MAX] = {0};
    for (size_t i = 0; i < index_count(algorithm); i++) {
        size_t slot = indices[i] % COUNT_OF(seen);
        for (; seen[slot]; slot = (slot + 1) % COUNT_OF(seen))
            if (seen[slot] == indices[i] + 1)
                return false;
        seen[slot] = indices[i] + 1;
    }
    return true;
}

void block_equihash_personal(const struct block_pow *pow,
                             uint8_t personal[BLOCK_EQUIHASH_PERSONAL_SIZE])
{
    memcpy(personal, pow->pers, BLOCK_PERS_SIZE);
    block_store32(personal + BLOCK_PERS_SIZE, pow->algorithm->n);
    block_store32(personal + BLOCK_PERS_SIZE + 4, pow->algorithm->k);
}

static struct digits hash_index(const struct block_algorithm *algorithm,
                                const struct block_blake2b *start, uint32_t index)
{
    unsigned parts = 512 / algorithm->n;
    uint8_t counter[4], digest[BLOCK_BLAKE2B_DIGEST_MAX];
    block_store32(counter, index / parts);
    struct block_blake2b state = *start;
    block_blake2b_add(&state, counter, sizeof counter);
    block_blake2b_finish(&state, digest);
    struct digits hash = {0};
    split(hash.values, algorithm->k + 1, digit_bits(algorithm),
          digest + index % parts * (algorithm->n / 8));
    return hash;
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
    if (!are_distinct(algorithm, indices))
        return BLOCK_EQUIHASH_DUPLICATE;
    if (!is_ordered(algorithm, indices))
        return BLOCK_EQUIHASH_ORDER;

    uint8_t personal[BLOCK_EQUIHASH_PERSONAL_SIZE];
    block_equihash_personal(pow, personal);
    struct block_blake2b start;
    block_blake2b_start(&start, 512 / algorithm->n * (algorithm->n / 8), personal);
    block_blake2b_add(&start, input, input_size);

    /* A leaf ends as many subtrees as its place has ones at the end. Each is joined to the left
     * sibling that waits on its level. */
    struct digits waiting[K_MAX + 1] = {0};
    for (size_t leaf = 0; leaf < index_count(algorithm); leaf++) {
        struct digits sum = hash_index(algorithm, &start, indices[leaf]);
        unsigned level = 0;
        for (; leaf >> level & 1; level++) {
            for (unsigned digit = 0; digit <= K_MAX; digit++)
                sum.values[digit] ^= waiting[level].values[digit];
            if (sum.values[level])
                return BLOCK_EQUIHASH_COLLISION;
        }
        waiting[level] = sum;
    }
    return waiting[algorithm->k].values[algorithm->k] ? BLOCK_EQUIHASH_NONZERO
                                                      : BLOCK_EQUIHASH_VALID;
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
