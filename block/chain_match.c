/* Which chain a node serves: block_chains_recognise() of block/chain.h. */
#include "block/chain.h"

#include <stdio.h>
#include <string.h>

/* How much each agreement with a section says. A more particular section outweighs the others. */
enum {
    WEIGHT_NETWORK = 1,
    WEIGHT_SUBVERSION = 2,
    WEIGHT_GENESIS = 4,
    WEIGHT_ANY_NAME = 8,
    WEIGHT_INFO_NAME = 16,
};

struct match {
    const struct block_chain *best;
    const struct block_chain *rival; /* of another coin, and as good */
    unsigned weight;
};

static const char *or_empty(const char *text)
{
    return text ? text : "";
}

/* A node that does not say is held to the main network's caution. */
static enum block_network stated_network(const struct block_identity *node)
{
    if (!*node->network || strcmp(node->network, block_network_names[BLOCK_MAIN]) == 0)
        return BLOCK_MAIN;
    return strcmp(node->network, block_network_names[BLOCK_REGTEST]) ? BLOCK_TEST : BLOCK_REGTEST;
}

bool block_chain_takes_any_name(const struct block_chain *chain)
{
    return !*chain->info_name || strcmp(chain->info_name, "*") == 0;
}

static unsigned marks(const struct block_chain *chain)
{
    unsigned name = block_chain_takes_any_name(chain) ? WEIGHT_ANY_NAME : WEIGHT_INFO_NAME;
    return (*chain->subversion ? WEIGHT_SUBVERSION : 0U) + (*chain->genesis ? WEIGHT_GENESIS : 0U) +
           (*chain->info_name ? name : 0U);
}

static bool has_genesis(const struct block_chain *chain, const struct block_identity *node)
{
    return *chain->genesis && strcasecmp(chain->genesis, node->genesis) == 0;
}

static bool has_name(const struct block_chain *chain, const struct block_identity *node)
{
    return block_chain_takes_any_name(chain) ? *node->info_name != '\0'
                                             : strcmp(chain->info_name, node->info_name) == 0;
}

/* 0 unless the node matches. The genesis block overrules the network that the node states, since
 * some nodes call their regtest "test". */
static unsigned weigh(const struct block_chain *chain, const struct block_identity *node)
{
    bool same_network = chain->network == stated_network(node);
    if (!marks(chain) || !(*chain->genesis ? has_genesis(chain, node) : same_network) ||
        !strcasestr(node->subversion, chain->subversion) ||
        (*chain->info_name && !has_name(chain, node)))
        return 0;
    return marks(chain) + (same_network ? WEIGHT_NETWORK : 0U);
}

/* Among the chains that `name` means, or among all if it is NULL. */
static struct match find_match(const struct block_chains *chains, const struct block_identity *node,
                               const char *name)
{
    struct match match = {0};
    for (size_t i = 0; i < chains->count; i++) {
        const struct block_chain *chain = &chains->items[i];
        unsigned weight = !name || block_chain_is(chain, name) ? weigh(chain, node) : 0;
        if (weight > match.weight)
            match = (struct match){.best = chain, .weight = weight};
        else if (match.best && weight == match.weight && !block_chain_is(chain, match.best->coin))
            match.rival = chain;
    }
    return match;
}

static const struct block_chain *choose_named(const struct block_chains *chains,
                                              struct error *error,
                                              const struct block_identity *node, const char *name)
{
    if (!block_chains_check_name(chains, error, name))
        return NULL;
    const struct block_chain *named = find_match(chains, node, name).best;
    if (named)
        return named;

    const struct block_chain *networks = block_chains_find(chains, name, BLOCK_MAIN);
    bool marked = false;
    for (size_t i = 0; i < BLOCK_NETWORK_COUNT; i++) {
        marked |= marks(&networks[i]) != 0;
        if (has_genesis(&networks[i], node))
            named = &networks[i];
    }
    const struct block_chain *other = find_match(chains, node, NULL).best;
    if (other && marked) {
        error_format(error, "the node serves %s (--chain %s), not the chosen %s", other->title,
                     other->name, networks->name);
        return NULL;
    }
    if (named)
        return named;
    /* Only a test network may be a private one with a first block of its own. */
    if (stated_network(node) == BLOCK_MAIN && *networks->genesis && *node->genesis) {
        error_format(error,
                     "the node does not serve the chosen %s: its genesis block is %.64s; for a "
                     "fork, give --algo and --pers instead, or describe it in a [chain NAME] "
                     "section",
                     networks->name, node->genesis);
        return NULL;
    }
    return &networks[stated_network(node)];
}

static const struct block_chain *choose(const struct block_chains *chains, struct error *error,
                                        const struct block_identity *node,
                                        const struct block_choice *choice)
{
    if (choice->chain)
        return choose_named(chains, error, node, choice->chain);
    struct match match = find_match(chains, node, NULL);
    if (match.rival) {
        error_format(error, "the node could serve %s or %s; say which with --chain",
                     match.best->name, match.rival->name);
        return NULL;
    }
    if (match.best)
        return match.best;
    if (choice->algorithm || choice->pers)
        return choose_named(chains, error, node, BLOCK_UNLISTED_CHAIN);
    error_format(error,
                 "the node's chain is not known (software \"%.64s\", genesis block %.64s); give "
                 "--algo and --pers, or --chain, or describe it in a [chain NAME] section",
                 node->subversion, node->genesis);
    return NULL;
}

/* `known` is the chain's place in the list, among its other networks. */
static bool force_pow(struct block_chain *chain, struct error *error,
                      const struct block_chain *known, const struct block_choice *choice)
{
    if (!choice->algorithm && !choice->pers)
        return true;
    struct block_pow pow;
    if (!block_pow_parse(&pow, error, choice->algorithm ? choice->algorithm : "equihash",
                         choice->pers))
        return false;
    if (choice->algorithm)
        chain->forced_algorithm = pow.algorithm;

    /* A test network that is run at full size takes the main network's personalization. */
    const struct block_pow *source = choice->pers ? &pow : NULL;
    if (!source && !block_chain_pow_of(known, pow.algorithm))
        source = block_chain_pow_of(known - known->network, pow.algorithm);
    if (source)
        memcpy(chain->forced_pers, source->pers, sizeof chain->forced_pers);
    return true;
}

bool block_chains_recognise(const struct block_chains *chains, struct block_chain *chain,
                            struct error *error, const struct block_identity *identity,
                            const struct block_choice *choice)
{
    const struct block_identity node = {
        .subversion = or_empty(identity->subversion),
        .genesis = or_empty(identity->genesis),
        .network = or_empty(identity->network),
        .info_name = or_empty(identity->info_name),
    };
    const struct block_chain *known = choose(chains, error, &node, choice);
    if (!known)
        return false;
    /* Whatever its genesis block, since elsewhere a reward may be thrown away. */
    if (strcmp(node.network, block_network_names[BLOCK_MAIN]) == 0)
        known -= known->network;
    if (*known->refusal)
        return error_set(error, "adit does not mine %s (%s): %s", known->title,
                         block_network_names[known->network], known->refusal);
    *chain = *known;
    /* Komodo's smart chains share their genesis block, and differ only by this name. */
    if (*node.info_name && block_chain_takes_any_name(known))
        snprintf(chain->coin, sizeof chain->coin, "%s", node.info_name);
    return force_pow(chain, error, known, choice);
}
