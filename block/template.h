/* A getblocktemplate reply as plain data. Its strings are borrowed from whoever filled it. */
#pragma once

#include "block/chain.h"
#include "block/target.h"

enum {
    BLOCK_TEMPLATE_LIST_MAX = 64
};

/* Hex text of an even length, whose digits are not checked yet. `digits` is NULL if absent. */
struct block_hex {
    const char *digits;
    size_t length;
};

/* A hash in wire order that a template may leave out. */
struct block_root {
    bool present;
    uint8_t bytes[32];
};

struct block_template_tx {
    struct block_hex data;
    struct block_root txid; /* the merkle leaf */
    struct block_root hash; /* covers the witness too; the leaf where there is no txid */
};

struct block_template {
    uint32_t version;
    uint32_t height;
    uint32_t time;     /* curtime */
    uint32_t min_time; /* mintime; 0 if not given */
    uint32_t max_time; /* maxtime; likewise */
    uint32_t bits;
    struct block_root target;
    uint32_t staked_percent; /* ac_staked: the share of blocks that is meant for stakers */
    struct block_id parent;
    uint32_t equihash_n, equihash_k; /* 0 if the node does not state them */

    struct block_template_tx *transactions;
    size_t transaction_count;
    struct block_hex mweb;

    struct block_template_tx coinbase; /* coinbasetxn; if its data is absent, the next four apply */
    uint64_t coinbase_value;
    struct block_hex witness_commitment;
    struct block_hex aux[BLOCK_TEMPLATE_LIST_MAX]; /* the values of coinbaseaux */
    size_t aux_count;

    struct block_root merkle_root;      /* defaultroots.merkleroot, or merkleroot */
    struct block_root sapling_root;     /* finalsaplingroothash */
    struct block_root history_root;     /* defaultroots.chainhistoryroot */
    struct block_root commitments_hash; /* defaultroots.blockcommitmentshash */

    const char *rules[BLOCK_TEMPLATE_LIST_MAX];
    size_t rule_count;
    const char *workid; /* or NULL */
    uint32_t expires;   /* seconds; 0 if not given */
    bool takes_proposals;
};

/* Whether `rules` lists the name, with or without the "!" that makes it mandatory. */
bool block_template_has_rule(const struct block_template *template, const char *name);

/* What a block's work must meet: `bits`, or `target` where that is harder or the chain is staked.
 * Fails if that is no valid target. */
MUST_USE bool block_template_target(const struct block_template *template,
                                    struct block_target *target);

/* Fails, with the setting to change, if the template is for another algorithm or for stakers, or
 * has a mandatory rule that adit does not implement. */
MUST_USE bool block_template_check(const struct block_template *template, struct error *error,
                                   const struct block_chain *chain);
