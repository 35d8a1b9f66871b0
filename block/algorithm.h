/* The proof-of-work algorithms, as a table. */
#pragma once

#include "block/error.h"

#include <stddef.h>
#include <stdint.h>

enum {
    BLOCK_INPUT_MAX = 140,     /* a header without its solution */
    BLOCK_SOLUTION_MAX = 1344, /* Equihash 200,9 */
    BLOCK_PERS_SIZE = 8,
};

enum block_family {
    BLOCK_MYR_GR,
    BLOCK_EQUIHASH,
    BLOCK_SCRYPT,
};

struct block_algorithm {
    const char *name; /* "myr-gr", "equihash144_5" */
    enum block_family family;
    unsigned n, k;        /* Equihash only */
    size_t input_size;    /* 80 or 140; the last four bytes are the nonce that a search counts */
    size_t solution_size; /* packed, without its length prefix; 0 unless Equihash */
    const char *pers;     /* the usual personalization; empty unless Equihash */
};

/* All that a search or a verifier must know. Rows of the table compare by address. */
struct block_pow {
    const struct block_algorithm *algorithm;
    char pers[BLOCK_PERS_SIZE + 1]; /* Equihash only, such as "ZcashPoW" */
};

extern const struct block_algorithm block_algorithms[];
extern const size_t block_algorithm_count;

/* Whether two names are the same apart from letter case, spaces and punctuation. */
bool block_same_spelling(const char *a, const char *b);

/* The row for a name in any usual spelling (myriad-groestl, 144,5, zhash), or NULL. */
const struct block_algorithm *block_algorithm_find(const char *name);

bool block_pow_equal(const struct block_pow *a, const struct block_pow *b);

/* The algorithm with its usual personalization. */
struct block_pow block_pow_default(const struct block_algorithm *algorithm);

/* From a user's words. A NULL `pers` means the usual one. The error lists the known names, or says
 * what is wrong with the personalization. */
MUST_USE bool block_pow_parse(struct block_pow *pow, struct error *error, const char *name,
                              const char *pers);
