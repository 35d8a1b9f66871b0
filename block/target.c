#include "block/target.h"

#include <math.h>

enum {
    SIZE = sizeof(struct block_target),
    MANTISSA_SIZE = 3,
    SIGN_BIT = 0x800000,
};

bool block_target_from_bits(struct block_target *target, uint32_t bits)
{
    *target = (struct block_target){0};
    bool positive = false;
    for (int i = 0; i < MANTISSA_SIZE; i++) {
        int place = (int)(bits >> 24) - MANTISSA_SIZE + i;
        uint8_t byte = (uint8_t)(bits >> 8 * i);
        if (place < 0 || !byte)
            continue;
        if (place >= SIZE)
            return false;
        target->bytes[place] = byte;
        positive = true;
    }
    return positive && !(bits & SIGN_BIT);
}

struct block_target block_target_from_probability(double probability)
{
    /* Rounding each digit up and taking one off yields the share times 2^256, less one. */
    struct block_target target = {0};
    double rest = fmin(probability, 1);
    for (int i = SIZE - 1; i >= 0 && rest > 0; i--) {
        double digit = ceil(rest * 256) - 1;
        target.bytes[i] = (uint8_t)digit;
        rest = rest * 256 - digit;
    }
    return target;
}

bool block_target_met(const struct block_target *target, const struct block_pow_hash *hash)
{
    for (int i = SIZE - 1; i >= 0; i--)
        if (hash->bytes[i] != target->bytes[i])
            return hash->bytes[i] < target->bytes[i];
    return true;
}

double block_target_work(const struct block_target *target)
{
    double value = 0;
    for (int i = SIZE - 1; i >= 0; i--)
        value = value * 256 + target->bytes[i];
    return 0x1p256 / (value + 1);
}
