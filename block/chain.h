/* Chains as plain data. docs/chains.md describes the section that fills each field. */
#pragma once

#include "block/algorithm.h"

enum {
    BLOCK_NAME_SIZE = 32,
    BLOCK_TEXT_SIZE = 256,
    BLOCK_LIST_MAX = 8,
};

/* The section that stands for a chain of which only the algorithm is known. */
#define BLOCK_UNLISTED_CHAIN "generic"

enum block_network {
    BLOCK_MAIN,
    BLOCK_TEST,
    BLOCK_REGTEST,
};

enum {
    BLOCK_NETWORK_COUNT = BLOCK_REGTEST + 1
};

/* "main", "test", "regtest": as in getblockchaininfo, and in Core's configuration sections. */
extern const char *const block_network_names[BLOCK_NETWORK_COUNT];

enum block_layout {
    BLOCK_LAYOUT_AUTO,       /* told from the algorithm and the template */
    BLOCK_LAYOUT_SHORT,      /* 80 bytes, as Bitcoin's */
    BLOCK_LAYOUT_THIRD_HASH, /* 140 bytes with a third hash, as Zcash's */
    BLOCK_LAYOUT_HEIGHT,     /* 140 bytes with the height in that place, as Bitcoin Gold's */
};

/* Which output of a node's coinbase is the miner's. */
enum block_miner_output {
    BLOCK_MINER_FIRST,
    BLOCK_MINER_LARGEST,
};

/* The syntax of a node's configuration file. */
enum block_dialect {
    BLOCK_DIALECT_CORE, /* name=value, with network sections */
    BLOCK_DIALECT_FLAT, /* name=value, without */
    BLOCK_DIALECT_TOML,
};

struct block_words {
    size_t count;
    char words[BLOCK_LIST_MAX][BLOCK_NAME_SIZE];
};

/* In any case. */
bool block_words_contain(const struct block_words *list, const char *word);

/* What holds from a height until the next era. */
struct block_era {
    uint32_t height;
    struct block_pow pow; /* in `pow`; a NULL algorithm where adit cannot mine */
    unsigned number;      /* in `run_limits` and `min_gaps` */
};

struct block_eras {
    size_t count;
    struct block_era eras[BLOCK_LIST_MAX]; /* by rising height */
};

/* One network of one chain, as one node program serves it. May be copied. Text that does not apply
 * is empty, and a number 0. */
struct block_chain {
    char name[BLOCK_NAME_SIZE]; /* the section's: "bitcoin-gold" */
    char coin[BLOCK_NAME_SIZE]; /* the same, unless this is a second node program for a chain */
    enum block_network network;
    bool as_built_in;            /* no section of the user's has changed it */
    char title[BLOCK_NAME_SIZE]; /* "Bitcoin Gold" */
    char ticker[BLOCK_NAME_SIZE];
    unsigned decimals; /* at most 18 */
    unsigned maturity; /* blocks on top before a reward can be spent */
    unsigned spacing;  /* mean seconds between blocks of our algorithm; 0 if unknown */
    bool asics;        /* ASICs do nearly all its work, so that a GPU has no prospect of a block */

    /* Recognition: a node must match all that are set. */
    char subversion[BLOCK_NAME_SIZE]; /* a part of it, in any case */
    char genesis[65];
    char info_name[BLOCK_NAME_SIZE]; /* "*" for any */

    /* Consensus. */
    struct block_eras pow;
    struct block_eras run_limits;
    struct block_eras min_gaps;
    const struct block_algorithm *forced_algorithm; /* by block_chains_recognise() */
    char forced_pers[BLOCK_PERS_SIZE + 1];
    bool check_sync;  /* whether adit itself looks for signs that the node is behind */
    bool checks_work; /* false where the node takes any solution */
    enum block_layout layout;
    /* Below this height, a coinbase older than version 5 makes the history root the third hash. */
    unsigned history_root_below;
    enum block_miner_output miner_output;
    unsigned coinbase_version;
    unsigned version_mask, version_value; /* the version bits that mark our algorithm */

    /* Addresses. */
    struct block_words p2pkh, p2sh; /* Base58Check prefixes in hex; the first is the usual one */
    char bech32[BLOCK_NAME_SIZE];
    unsigned witness_max;        /* the highest witness version that is safe to pay */
    struct block_words shielded; /* the Bech32 prefixes of shielded and unified addresses */

    /* getblocktemplate: the request's "rules" (left out if none), and its second parameter. */
    struct block_words rules;
    char template_algo[BLOCK_NAME_SIZE];

    /* Discovery. Paths that begin with "~/" are under the home directory. */
    unsigned rpc_port;
    char datadir[BLOCK_TEXT_SIZE]; /* "~/.bitcoingold"; empty if the node is not looked for */
    char conf[BLOCK_TEXT_SIZE];    /* under datadir, unless it begins with "~/" or "/" */
    enum block_dialect dialect;
    char subdir[BLOCK_NAME_SIZE]; /* of datadir, where ".cookie" lies: "", "testnet3" */

    /* Phrases for the user. */
    char refusal[BLOCK_TEXT_SIZE];         /* why this network is never mined */
    char era_refusal[BLOCK_TEXT_SIZE];     /* why some heights are not */
    char algo_setting[BLOCK_TEXT_SIZE];    /* how to make the node offer our algorithm */
    char pow_advice[BLOCK_TEXT_SIZE];      /* to show when the node's tip has other work */
    char payee_setting[BLOCK_TEXT_SIZE];   /* how to tell the node whom to pay */
    char template_advice[BLOCK_TEXT_SIZE]; /* to show when the node fails to make a template */
    char advice[BLOCK_TEXT_SIZE];          /* to show when a block or a proposal is rejected */
};

/* Every network of every chain; a chain's networks are neighbours, in the enum's order. */
struct block_chains {
    struct block_chain *items;
    size_t count;
};

/* Whether `--chain name` means this chain: its name or its coin, in any spelling. */
bool block_chain_is(const struct block_chain *chain, const char *name);

/* Whether it may stand for several coins, each known by the name in its node's getinfo. */
bool block_chain_takes_any_name(const struct block_chain *chain);

/* The chain of that section name, in any spelling; or NULL. */
const struct block_chain *block_chains_find(const struct block_chains *chains, const char *name,
                                            enum block_network network);

/* Succeeds if `--chain name` means some chain. The error lists the names. */
MUST_USE bool block_chains_check_name(const struct block_chains *chains, struct error *error,
                                      const char *name);

/* What a node says of itself. A member is NULL or empty where the node has no such reply. */
struct block_identity {
    const char *subversion; /* getnetworkinfo, or getinfo */
    const char *genesis;    /* getblockhash 0 */
    const char *network;    /* getblockchaininfo's "chain" */
    const char *info_name;  /* getinfo's "name" */
};

/* The user's --chain, --algo and --pers; each may be NULL. */
struct block_choice {
    const char *chain;
    const char *algorithm;
    const char *pers;
};

/* Copies out the chain and network that the node serves, with the user's algorithm and
 * personalization forced on it, and with the name that the node gives itself as the coin where the
 * section stands for many chains. A node that no section recognises is taken to be the chosen chain
 * or, given only an algorithm, the chain "generic". Fails, always for the user to mend, if the node
 * is unknown, ambiguous, known to be another chain than the chosen one, or of a refused network. */
MUST_USE bool block_chains_recognise(const struct block_chains *chains, struct block_chain *chain,
                                     struct error *error, const struct block_identity *identity,
                                     const struct block_choice *choice);

/* The proof of work at a height. `stated` is the algorithm that a template names, or NULL; it wins
 * over the chain's eras, and must agree with a forced one. Fails where adit cannot mine. */
MUST_USE bool block_chain_pow(const struct block_chain *chain, struct block_pow *pow,
                              struct error *error, uint32_t height,
                              const struct block_algorithm *stated);

/* The chain's own personalization of an algorithm, or NULL if none of its eras has it. */
const struct block_pow *block_chain_pow_of(const struct block_chain *chain,
                                           const struct block_algorithm *algorithm);

/* Whether a block of this version is of our algorithm. Always so on a chain that has only one. */
bool block_chain_owns_version(const struct block_chain *chain, uint32_t version);

/* A block at this height is refused if this many blocks right before it are all of our algorithm.
 * 0 means no limit. */
unsigned block_chain_run_limit(const struct block_chain *chain, uint32_t height);

/* The seconds by which a block at this height, and the clock of a node that takes it, must be past
 * its parent's time. 0 where there is no such rule. */
unsigned block_chain_min_gap(const struct block_chain *chain, uint32_t height);

/* An amount in the chain's coins, such as "12.5 BTG". */
struct block_amount_text {
    char text[3 * BLOCK_NAME_SIZE + 2];
};

struct block_amount_text block_chain_amount(const struct block_chain *chain, uint64_t amount);
