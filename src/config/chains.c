#include "src/config/chains.h"

#include "block/bytes.h"
#include "src/config/ini.h"
#include "src/config/internal.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

extern const char chains_ini[];

enum {
    CHAINS_MAX = 256
};

static const char section_word[] = "chain";
static const char blanks[] = " \t";

/* A key of a section, and the member of struct block_chain that it sets. */
struct key {
    const char *name;
    size_t offset, size;
    bool (*read)(const struct key *key, void *member, struct error *error, const char *value);
    unsigned most;          /* for a number */
    const char *choices[5]; /* for an enum, in the order of its values */
};

static bool read_text(const struct key *key, void *member, struct error *error, const char *value)
{
    if (strlen(value) >= key->size)
        return error_set(error, "it is longer than %zu characters", key->size - 1);
    memcpy(member, value, strlen(value) + 1);
    return true;
}

static bool read_hash(const struct key *key, void *member, struct error *error, const char *value)
{
    uint8_t bytes[32];
    if (*value && !block_display_parse(bytes, value))
        return error_set(error, "it must be 64 hex digits");
    return read_text(key, member, error, value);
}

static bool parse_number(unsigned *number, struct error *error, const char *text, unsigned most)
{
    char *end;
    unsigned long long value = strtoull(text, &end, strncasecmp(text, "0x", 2) ? 10 : 16);
    if (*text < '0' || *text > '9' || *end || value > most)
        return error_set(error, "\"%.64s\" is not a number from 0 to %u", text, most);
    *number = (unsigned)value;
    return true;
}

static bool read_number(const struct key *key, void *member, struct error *error, const char *value)
{
    return parse_number(member, error, value, key->most ? key->most : UINT_MAX);
}

static bool read_flag(const struct key *key, void *member, struct error *error, const char *value)
{
    (void)key;
    return options_flag.parse(member, error, value);
}

static bool read_choice(const struct key *key, void *member, struct error *error, const char *value)
{
    for (unsigned i = 0; key->choices[i]; i++) {
        if (strcasecmp(value, key->choices[i]) != 0)
            continue;
        memcpy(member, &i, sizeof i);
        return true;
    }
    error_format(error, "it must be one of");
    for (unsigned i = 0; key->choices[i]; i++)
        error_format(error, "%s%s %s", error->text, i ? "," : "", key->choices[i]);
    return false;
}

static bool read_words(const struct key *key, void *member, struct error *error, const char *value)
{
    (void)key;
    struct block_words *list = member;
    *list = (struct block_words){0};
    for (value += strspn(value, blanks); *value; value += strspn(value, blanks)) {
        size_t length = strcspn(value, blanks);
        if (list->count == BLOCK_LIST_MAX || length >= BLOCK_NAME_SIZE)
            return error_set(error, "it takes at most %d words of %d characters", BLOCK_LIST_MAX,
                             BLOCK_NAME_SIZE - 1);
        if (value[length - 1] == ',')
            return error_set(error, "separate its words by spaces, not commas");
        memcpy(list->words[list->count++], value, length);
        value += length;
    }
    return true;
}

/* Documents give prefixes in decimal or in hex, so the "0x" that tells them apart is required. */
static bool read_prefixes(const struct key *key, void *member, struct error *error,
                          const char *value)
{
    struct block_words *list = member;
    if (!read_words(key, list, error, value))
        return false;
    for (size_t i = 0; i < list->count; i++) {
        char *word = list->words[i];
        uint8_t bytes[BLOCK_NAME_SIZE];
        size_t size = strlen(word) / 2;
        if (strncasecmp(word, "0x", 2) != 0 || size < 2 ||
            !block_hex_parse(bytes, size - 1, word + 2))
            return error_set(error, "\"%s\" is not whole bytes in hex, such as 0x1cb8", word);
        block_hex_encode(word, bytes, size - 1);
    }
    return true;
}

static bool parse_pow(struct block_era *era, struct error *error, char *text)
{
    const char *name = strsep(&text, ":");
    return strcasecmp(name, "none") == 0 || block_pow_parse(&era->pow, error, name, text);
}

static bool parse_limit(struct block_era *era, struct error *error, char *text)
{
    return parse_number(&era->number, error, text, UINT8_MAX);
}

/* Words of the form HEIGHT:REST, by rising height. */
static bool read_eras(struct block_eras *list, struct error *error, const char *value,
                      bool (*parse_rest)(struct block_era *, struct error *, char *))
{
    struct block_words words;
    if (!read_words(NULL, &words, error, value))
        return false;
    *list = (struct block_eras){.count = words.count};
    for (size_t i = 0; i < words.count; i++) {
        struct block_era *era = &list->eras[i];
        char *rest = words.words[i];
        const char *height = strsep(&rest, ":");
        if (!rest)
            return error_set(error, "\"%s\" lacks its first height, as in 0:%s", height, height);
        if (!parse_number(&era->height, error, height, INT32_MAX) || !parse_rest(era, error, rest))
            return false;
        if (i && era->height <= era[-1].height)
            return error_set(error, "its heights must rise");
    }
    return true;
}

static bool read_pow(const struct key *key, void *member, struct error *error, const char *value)
{
    (void)key;
    return read_eras(member, error, value, parse_pow);
}

static bool read_limits(const struct key *key, void *member, struct error *error, const char *value)
{
    (void)key;
    return read_eras(member, error, value, parse_limit);
}

#define KEY(member, reader)                                                                        \
    .name = #member, .offset = offsetof(struct block_chain, member),                               \
    .size = sizeof(((struct block_chain *)0)->member), .read = (reader)

static const struct key keys[] = {
    {KEY(title, read_text)},
    {KEY(ticker, read_text)},
    {KEY(decimals, read_number), .most = 18},
    {KEY(maturity, read_number)},
    {KEY(spacing, read_number)},
    {KEY(subversion, read_text)},
    {KEY(genesis, read_hash)},
    {KEY(info_name, read_text)},
    {KEY(pow, read_pow)},
    {KEY(run_limits, read_limits)},
    {KEY(min_gaps, read_limits)},
    {KEY(check_sync, read_flag)},
    {KEY(checks_work, read_flag)},
    {KEY(asics, read_flag)},
    {KEY(layout, read_choice), .choices = {"auto", "bitcoin", "zcash", "bitcoin-gold"}},
    {KEY(history_root_below, read_number)},
    {KEY(miner_output, read_choice), .choices = {"first", "largest"}},
    {KEY(coinbase_version, read_number)},
    {KEY(version_mask, read_number)},
    {KEY(version_value, read_number)},
    {KEY(p2pkh, read_prefixes)},
    {KEY(p2sh, read_prefixes)},
    {KEY(bech32, read_text)},
    {KEY(witness_max, read_number), .most = 1},
    {KEY(shielded, read_words)},
    {KEY(rules, read_words)},
    {KEY(template_algo, read_text)},
    {KEY(rpc_port, read_number), .most = UINT16_MAX},
    {KEY(datadir, read_text)},
    {KEY(conf, read_text)},
    {KEY(dialect, read_choice), .choices = {"core", "flat", "zebra"}},
    {KEY(subdir, read_text)},
    {KEY(refusal, read_text)},
    {KEY(era_refusal, read_text)},
    {KEY(algo_setting, read_text)},
    {KEY(payee_setting, read_text)},
    {KEY(advice, read_text)},
    {KEY(template_advice, read_text)},
    {KEY(pow_advice, read_text)},
};

static struct block_chain blank_chain(enum block_network network)
{
    static const char subdirs[BLOCK_NETWORK_COUNT][BLOCK_NAME_SIZE] = {"", "testnet3", "regtest"};
    struct block_chain chain = {
        .network = network,
        .ticker = CHAINS_NO_TICKER,
        .decimals = 8,
        .maturity = 100,
        .check_sync = true,
        .checks_work = true,
        .coinbase_version = 1,
        .rules = {1, {"segwit"}},
    };
    memcpy(chain.subdir, subdirs[network], sizeof chain.subdir);
    return chain;
}

/* A new chain starts blank, or from `model`: as the same coin on another node program, or as a fork
 * that shares the rules but nothing that identifies the model. It replaces a chain of its name. */
static bool add_chain(struct block_chains *chains, struct error *error, const char *name,
                      const char *model, bool same_coin)
{
    if (model && !block_chains_check_name(chains, error, model))
        return false;
    if (chains->count == CHAINS_MAX * BLOCK_NETWORK_COUNT)
        return error_set(error, "there are more than %d chains", CHAINS_MAX);
    struct block_chain *items =
        reallocarray(chains->items, chains->count + BLOCK_NETWORK_COUNT, sizeof *items);
    if (!items)
        return error_set(error, "out of memory");
    chains->items = items;
    const struct block_chain *old = block_chains_find(chains, name, BLOCK_MAIN);
    size_t place = old ? (size_t)(old - items) : chains->count;

    for (enum block_network network = BLOCK_MAIN; network <= BLOCK_REGTEST; network++) {
        struct block_chain *chain = &items[place + network];
        *chain = model ? *block_chains_find(chains, model, network) : blank_chain(network);
        snprintf(chain->name, sizeof chain->name, "%s", name);
        chain->as_built_in = false;
        *chain->datadir = *chain->conf = *chain->subversion = '\0';
        if (same_coin)
            continue;
        memcpy(chain->coin, chain->name, sizeof chain->coin);
        memcpy(chain->title, chain->name, sizeof chain->title);
        snprintf(chain->ticker, sizeof chain->ticker, "%s", CHAINS_NO_TICKER);
        *chain->genesis = *chain->info_name = '\0';
        chain->asics = false;
    }
    if (!old)
        chains->count += BLOCK_NETWORK_COUNT;
    return true;
}

/* `networks` are the chain's three. A name without a network before a dot sets all of them. */
static bool set_key(struct block_chain *networks, struct error *error, const char *name,
                    const char *value)
{
    size_t first = 0, end = BLOCK_NETWORK_COUNT;
    for (size_t i = 0; i < BLOCK_NETWORK_COUNT; i++) {
        size_t length = strlen(block_network_names[i]);
        if (strncasecmp(name, block_network_names[i], length) == 0 && name[length] == '.') {
            name += length + 1;
            first = i;
            end = i + 1;
            break;
        }
    }
    for (const struct key *key = keys; key < keys + COUNT_OF(keys); key++) {
        if (strcasecmp(name, key->name) != 0)
            continue;
        for (size_t i = first; i < end; i++)
            if (!key->read(key, (char *)&networks[i] + key->offset, error, value))
                return false;
        return true;
    }
    return error_set(error, "unknown key");
}

static bool read_name(char name[BLOCK_NAME_SIZE], struct error *error, const char *section)
{
    char rest;
    *name = '\0';
    if (sscanf(section, " %*s %31[-A-Za-z0-9_] %c", name, &rest) != 1)
        return error_set(error,
                         "the section must be [%s NAME], with a name of up to %d letters, "
                         "digits and dashes",
                         section_word, BLOCK_NAME_SIZE - 1);
    return true;
}

static bool apply(struct block_chains *chains, struct error *error, const char *section,
                  const char *key, const char *value)
{
    char name[BLOCK_NAME_SIZE];
    if (!read_name(name, error, section))
        return false;
    const struct block_chain *known = block_chains_find(chains, name, BLOCK_MAIN);
    bool same_coin = strcasecmp(key, "coin") == 0;
    /* A user's own definition stays valid when adit comes to know a chain of that name. */
    if (same_coin || strcasecmp(key, "like") == 0)
        return !known || known->as_built_in
                   ? add_chain(chains, error, name, value, same_coin)
                   : error_set(error, "it must be the first key of its chain");
    if (!known && !add_chain(chains, error, name, NULL, false))
        return false;
    ptrdiff_t place = block_chains_find(chains, name, BLOCK_MAIN) - chains->items;
    chains->items[place].as_built_in = false;
    return set_key(chains->items + place, error, key, value);
}

bool chains_owns_section(const char *section)
{
    section += strspn(section, blanks);
    size_t length = strcspn(section, blanks);
    return length == strlen(section_word) && strncasecmp(section, section_word, length) == 0;
}

bool chains_set(struct block_chains *chains, struct error *error, const char *section,
                const char *key, const char *value)
{
    return apply(chains, error, section, key, value) ||
           error_set(error, "\"%.64s\" in [%.64s]: %s", key, section, error->text);
}

static bool load_key(void *chains, struct error *error, const char *section, const char *key,
                     char *value)
{
    return chains_set(chains, error, section, key, value);
}

bool chains_load(struct block_chains *chains, struct error *error)
{
    *chains = (struct block_chains){0};
    char *text = strdup(chains_ini);
    bool is_read = text ? ini_read(error, text, "built-in chains.ini", load_key, chains)
                        : error_set(error, "out of memory");
    free(text);
    if (!is_read)
        chains_free(chains);
    for (size_t i = 0; i < chains->count; i++)
        chains->items[i].as_built_in = true;
    return is_read;
}

void chains_free(struct block_chains *chains)
{
    free(chains->items);
    *chains = (struct block_chains){0};
}
