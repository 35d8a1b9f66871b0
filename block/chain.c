#include "block/chain.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

const char *const block_network_names[BLOCK_NETWORK_COUNT] = {"main", "test", "regtest"};

bool block_chain_is(const struct block_chain *chain, const char *name)
{
    return block_same_spelling(chain->name, name) || block_same_spelling(chain->coin, name);
}

const struct block_chain *block_chains_find(const struct block_chains *chains, const char *name,
                                            enum block_network network)
{
    for (size_t i = network; i < chains->count; i += BLOCK_NETWORK_COUNT)
        if (block_same_spelling(chains->items[i].name, name))
            return &chains->items[i];
    return NULL;
}

bool block_chains_check_name(const struct block_chains *chains, struct error *error,
                             const char *name)
{
    if (block_chains_find(chains, name, BLOCK_MAIN))
        return true;
    error_format(error, "unknown chain \"%.64s\"; choose from", name);
    for (size_t i = 0; i < chains->count; i += BLOCK_NETWORK_COUNT)
        error_format(error, "%s%s %s", error->text, i ? "," : "", chains->items[i].name);
    return false;
}

static const struct block_era *era_at(const struct block_eras *list, uint32_t height)
{
    static const struct block_era none;
    for (size_t i = list->count; i-- > 0;)
        if (list->eras[i].height <= height)
            return &list->eras[i];
    return &none;
}

const struct block_pow *block_chain_pow_of(const struct block_chain *chain,
                                           const struct block_algorithm *algorithm)
{
    for (size_t i = chain->pow.count; i-- > 0;)
        if (chain->pow.eras[i].pow.algorithm == algorithm)
            return &chain->pow.eras[i].pow;
    return NULL;
}

bool block_chain_pow(const struct block_chain *chain, struct block_pow *pow, struct error *error,
                     uint32_t height, const struct block_algorithm *stated)
{
    const struct block_pow *usual = &era_at(&chain->pow, height)->pow;
    if (chain->pow.count && !usual->algorithm)
        return error_set(error, "adit cannot mine %s at height %" PRIu32 ": %s", chain->title,
                         height,
                         *chain->era_refusal ? chain->era_refusal : "its pow setting excludes it");

    const struct block_algorithm *algorithm = stated ? stated : usual->algorithm;
    const struct block_algorithm *forced = chain->forced_algorithm;
    if (forced && algorithm && (stated ? forced != stated : forced->family != algorithm->family))
        return error_set(error,
                         "%s is mined with %s at height %" PRIu32 ", not %s; leave out --algo",
                         chain->title, algorithm->name, height, forced->name);
    if (forced)
        algorithm = forced;
    if (!algorithm)
        return error_set(error, "the algorithm of the chain \"%s\" is not known; give --algo",
                         chain->name);

    if (*chain->forced_pers)
        return block_pow_parse(pow, error, algorithm->name, chain->forced_pers);
    if (usual->algorithm != algorithm)
        usual = block_chain_pow_of(chain, algorithm);
    *pow = usual ? *usual : block_pow_default(algorithm);
    return true;
}

bool block_chain_owns_version(const struct block_chain *chain, uint32_t version)
{
    /* Myriad-Groestl is always one algorithm of several, and most chains number it alike. */
    enum {
        USUAL_MASK = 0x0e00,
        USUAL_VALUE = 0x0400,
    };
    const struct block_algorithm *groestl = block_algorithm_find("myr-gr");
    if (!chain->version_mask &&
        (chain->forced_algorithm == groestl || block_chain_pow_of(chain, groestl)))
        return (version & USUAL_MASK) == USUAL_VALUE;
    return (version & chain->version_mask) == chain->version_value;
}

unsigned block_chain_run_limit(const struct block_chain *chain, uint32_t height)
{
    return era_at(&chain->run_limits, height)->number;
}

unsigned block_chain_min_gap(const struct block_chain *chain, uint32_t height)
{
    return era_at(&chain->min_gaps, height)->number;
}

struct block_amount_text block_chain_amount(const struct block_chain *chain, uint64_t amount)
{
    char digits[BLOCK_NAME_SIZE];
    int end = snprintf(digits, sizeof digits, "%0*" PRIu64, (int)chain->decimals + 1, amount);
    int point = end - (int)chain->decimals;
    while (end > point && digits[end - 1] == '0')
        end--;
    struct block_amount_text result;
    snprintf(result.text, sizeof result.text, "%.*s%s%.*s %s", point, digits,
             end > point ? "." : "", end - point, digits + point, chain->ticker);
    return result;
}

bool block_words_contain(const struct block_words *list, const char *word)
{
    for (size_t i = 0; i < list->count; i++)
        if (strcasecmp(list->words[i], word) == 0)
            return true;
    return false;
}
