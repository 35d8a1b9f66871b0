/* Addresses: from the user's text to an output script, and back. */
#pragma once

#include "block/chain.h"
#include "block/script.h"
#include "block/shielded.h"

enum {
    BLOCK_ADDRESS_SIZE = 512
};

enum block_payout_kind {
    BLOCK_PAYOUT_NONE, /* no address was given: a zeroed struct */
    BLOCK_PAYOUT_SCRIPT,
    BLOCK_PAYOUT_SHIELDED, /* shielded or unified: only a node's coinbase can pay it */
};

/* Whom the user wants paid. Plain data. */
struct block_payout {
    enum block_payout_kind kind;
    char address[BLOCK_ADDRESS_SIZE];
    uint8_t script[BLOCK_SCRIPT_MAX];
    size_t script_size;
    struct block_shielded_keys shielded;
};

/* False for a chain without address prefixes. Then ask the node's validateaddress, and use
 * block_payout_from_script(). */
bool block_address_known(const struct block_chain *chain);

/* Decodes Base58Check, Bech32 or Bech32m. The error names the cause: a character, the checksum, an
 * unsafe witness version, or which of `chains` the address belongs to instead. */
MUST_USE bool block_payout_from_address(const struct block_chain *chain,
                                        struct block_payout *payout, struct error *error,
                                        const struct block_chains *chains, const char *address);

/* Takes the node's word (validateaddress's scriptPubKey, or NULL if it gave none) for an address.
 * Only standard scripts that the chain can safely pay are accepted. */
MUST_USE bool block_payout_from_script(const struct block_chain *chain, struct block_payout *payout,
                                       struct error *error, const char *address,
                                       const char *script_hex);

/* Whether an output script pays the payout: the same script, or pay-to-pubkey with its key. */
bool block_payout_matches(const struct block_payout *payout, const uint8_t *script, size_t size);

/* An output script's address, or "script HEX" where the chain has none for it. */
void block_address_format(const struct block_chain *chain, char text[BLOCK_ADDRESS_SIZE],
                          const uint8_t *script, size_t size);
