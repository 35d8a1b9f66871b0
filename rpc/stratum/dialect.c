#include "rpc/stratum/dialect.h"

enum stratum_dialect stratum_dialect_of(const struct block_algorithm *algorithm)
{
    return algorithm->family == BLOCK_EQUIHASH ? STRATUM_ZIP301 : STRATUM_V1;
}

double stratum_unit(const struct block_algorithm *algorithm)
{
    static const double units[] = {
        [BLOCK_EQUIHASH] = 0x1p13,        /* the target 0007ffff... */
        [BLOCK_MYR_GR] = 0x1p48 / 0xffff, /* 00000000ffff00... */
        [BLOCK_SCRYPT] = 0x1p32 / 0xffff, /* 0000ffff00... */
    };
    return units[algorithm->family];
}

struct block_target stratum_target(const struct block_algorithm *algorithm, double difficulty)
{
    return block_target_from_probability(1 / (difficulty * stratum_unit(algorithm)));
}

double stratum_difficulty(const struct block_algorithm *algorithm,
                          const struct block_target *target)
{
    return block_target_work(target) / stratum_unit(algorithm);
}
