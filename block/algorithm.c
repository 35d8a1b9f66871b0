#include "block/algorithm.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

#define EQUIHASH(n, k, pers)                                                                       \
    {                                                                                              \
        "equihash" #n "_" #k, BLOCK_EQUIHASH, n, k, 140, (1 << (k)) * ((n) / ((k) + 1) + 1) / 8,   \
            pers                                                                                   \
    }

const struct block_algorithm block_algorithms[] = {
    {"myr-gr", BLOCK_MYR_GR, 0, 0, 80, 0, ""},
    EQUIHASH(144, 5, "BgoldPoW"),
    EQUIHASH(192, 7, "ZcashPoW"),
    EQUIHASH(200, 9, "ZcashPoW"),
    EQUIHASH(96, 5, "BgoldPoW"),
    EQUIHASH(48, 5, "ZcashPoW"),
    {"scrypt", BLOCK_SCRYPT, 0, 0, 80, 0, ""},
};

const size_t block_algorithm_count = COUNT_OF(block_algorithms);

/* Plain "groestl" is what these chains' nodes call the algorithm. */
static const struct {
    const char *alias, *name;
} aliases[] = {
    {"myriad-groestl", "myr-gr"}, {"myr-groestl", "myr-gr"},  {"myriad", "myr-gr"},
    {"groestl", "myr-gr"},        {"zhash", "equihash144_5"}, {"equihash", "equihash200_9"},
};

bool block_same_spelling(const char *a, const char *b)
{
    static const char separators[] = " ,-./_";
    for (;; a++, b++) {
        a += strspn(a, separators);
        b += strspn(b, separators);
        if (tolower((unsigned char)*a) != tolower((unsigned char)*b))
            return false;
        if (!*a)
            return true;
    }
}

const struct block_algorithm *block_algorithm_find(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(aliases); i++)
        if (block_same_spelling(name, aliases[i].alias))
            name = aliases[i].name;
    for (size_t i = 0; i < block_algorithm_count; i++) {
        const struct block_algorithm *row = &block_algorithms[i];
        if (block_same_spelling(name, row->name) ||
            (row->family == BLOCK_EQUIHASH &&
             block_same_spelling(name, row->name + strlen("equihash"))))
            return row;
    }
    return NULL;
}

bool block_pow_equal(const struct block_pow *a, const struct block_pow *b)
{
    return a->algorithm == b->algorithm && strcmp(a->pers, b->pers) == 0;
}

struct block_pow block_pow_default(const struct block_algorithm *algorithm)
{
    struct block_pow pow = {.algorithm = algorithm};
    snprintf(pow.pers, sizeof pow.pers, "%s", algorithm->pers);
    return pow;
}

bool block_pow_parse(struct block_pow *pow, struct error *error, const char *name, const char *pers)
{
    const struct block_algorithm *algorithm = block_algorithm_find(name);
    if (!algorithm) {
        error_format(error, "unknown algorithm \"%.64s\"; choose from", name);
        for (size_t i = 0; i < block_algorithm_count; i++)
            error_format(error, "%s%s %s", error->text, i ? "," : "", block_algorithms[i].name);
        return false;
    }
    *pow = block_pow_default(algorithm);
    if (!pers)
        return true;
    if (algorithm->family != BLOCK_EQUIHASH)
        return error_set(error, "%s takes no personalization; only Equihash does", algorithm->name);
    if (strlen(pers) != BLOCK_PERS_SIZE)
        return error_set(error, "the personalization \"%.64s\" must have %d characters, as in %s",
                         pers, BLOCK_PERS_SIZE, algorithm->pers);
    memcpy(pow->pers, pers, BLOCK_PERS_SIZE);
    return true;
}
