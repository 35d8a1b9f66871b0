#include "block/address.h"

#include "block/base58.h"
#include "block/bech32.h"

#include <stdio.h>
#include <string.h>

enum {
    HASH_SIZE = 20
};

_Static_assert((int)BLOCK_ADDRESS_SIZE >= (int)BLOCK_BECH32_SIZE, "an address fits its buffer");

/* An address with a good checksum, before it is known which chain it belongs to. */
struct decoded {
    bool is_bech32;
    struct block_bech32 bech32;
    char prefix[2 * BLOCK_BASE58_PAYLOAD_MAX + 1]; /* Base58Check's, in hex */
    uint8_t hash[HASH_SIZE];
};

bool block_address_known(const struct block_chain *chain)
{
    return chain->p2pkh.count || chain->p2sh.count || *chain->bech32;
}

static bool starts_with_prefix(const char *address, const char *prefix)
{
    size_t length = strlen(prefix);
    return length && strncasecmp(address, prefix, length) == 0 && address[length] == '1';
}

static bool looks_like_bech32(const struct block_chain *chain, const char *address)
{
    for (size_t i = 0; i < chain->shielded.count; i++)
        if (starts_with_prefix(address, chain->shielded.words[i]))
            return true;
    return starts_with_prefix(address, chain->bech32);
}

/* The checksums decide the encoding: a Base58Check address may begin like a Bech32 one. */
static bool decode(const struct block_chain *chain, struct decoded *decoded, struct error *error,
                   const char *address)
{
    struct error not_bech32;
    *decoded = (struct decoded){0};
    decoded->is_bech32 = block_bech32_decode(&decoded->bech32, &not_bech32, address);
    if (decoded->is_bech32)
        return true;

    uint8_t payload[BLOCK_BASE58_PAYLOAD_MAX];
    size_t size = 0;
    if (!block_base58_decode(payload, &size, error, address)) {
        if (looks_like_bech32(chain, address))
            *error = not_bech32;
        return false;
    }
    if (size <= HASH_SIZE)
        return error_set(error, "it is too short");
    block_hex_encode(decoded->prefix, payload, size - HASH_SIZE);
    memcpy(decoded->hash, payload + size - HASH_SIZE, HASH_SIZE);
    return true;
}

static bool is_shielded(const struct block_chain *chain, const struct decoded *decoded)
{
    return decoded->is_bech32 && block_words_contain(&chain->shielded, decoded->bech32.prefix);
}

static enum block_script_kind kind_on(const struct block_chain *chain,
                                      const struct decoded *decoded)
{
    if (decoded->is_bech32)
        return strcasecmp(chain->bech32, decoded->bech32.prefix) ? BLOCK_SCRIPT_OTHER
                                                                 : BLOCK_SCRIPT_WITNESS;
    if (block_words_contain(&chain->p2pkh, decoded->prefix))
        return BLOCK_SCRIPT_KEY_HASH;
    return block_words_contain(&chain->p2sh, decoded->prefix) ? BLOCK_SCRIPT_SCRIPT_HASH
                                                              : BLOCK_SCRIPT_OTHER;
}

/* Many chains share prefixes, so another network of the same chain is the likeliest owner. */
static bool name_owner(const struct block_chain *chain, struct error *error,
                       const struct block_chains *chains, const struct decoded *decoded)
{
    const struct block_chain *owner = NULL;
    for (size_t i = 0; i < chains->count; i++) {
        const struct block_chain *other = &chains->items[i];
        if (kind_on(other, decoded) == BLOCK_SCRIPT_OTHER && !is_shielded(other, decoded))
            continue;
        if (strcmp(other->name, chain->name) == 0)
            return error_set(error, "it belongs to another network, %s",
                             block_network_names[other->network]);
        if (!owner)
            owner = other;
    }
    if (!owner)
        return error_set(error, "it belongs to another chain or network, or is of a kind that a "
                                "coinbase cannot pay");
    return error_set(error, "it belongs to another chain or network, such as %s (%s)", owner->title,
                     block_network_names[owner->network]);
}

static bool pay(const struct block_chain *chain, struct block_payout *payout, struct error *error,
                const struct block_destination *to)
{
    if (to->witness_version > chain->witness_max)
        return error_set(error,
                         "the chain does not protect witness version %u, so anyone could spend the "
                         "reward; use a legacy or version 0 address",
                         to->witness_version);
    if (to->witness_version && to->size != 32)
        return error_set(error, "anyone could spend a witness version %u program of %zu bytes",
                         to->witness_version, to->size);
    payout->kind = BLOCK_PAYOUT_SCRIPT;
    payout->script_size = block_script_write(payout->script, to);
    return true;
}

static bool read_address(const struct block_chain *chain, struct block_payout *payout,
                         struct error *error, const struct block_chains *chains,
                         const char *address)
{
    struct decoded decoded;
    if (!decode(chain, &decoded, error, address))
        return false;
    if (is_shielded(chain, &decoded)) {
        payout->kind = BLOCK_PAYOUT_SHIELDED;
        return block_shielded_address(&payout->shielded, error, &decoded.bech32);
    }
    struct block_destination to = {.kind = kind_on(chain, &decoded), .size = HASH_SIZE};
    if (to.kind == BLOCK_SCRIPT_OTHER)
        return name_owner(chain, error, chains, &decoded);
    if (to.kind != BLOCK_SCRIPT_WITNESS) {
        memcpy(to.hash, decoded.hash, HASH_SIZE);
        return pay(chain, payout, error, &to);
    }
    /* An unsafe version is the greater fault, whatever else is wrong. */
    bool sound =
        block_bech32_witness(&decoded.bech32, &to.witness_version, to.hash, &to.size, error);
    return (sound || to.witness_version > chain->witness_max) && pay(chain, payout, error, &to);
}

static bool read_script(const struct block_chain *chain, struct block_payout *payout,
                        struct error *error, const char *hex)
{
    uint8_t script[BLOCK_SCRIPT_MAX];
    size_t size = hex ? strlen(hex) / 2 : 0;
    if (!size)
        return error_set(error, "the node knows no script for it");
    struct block_destination to = {.kind = BLOCK_SCRIPT_OTHER};
    if (size <= sizeof script && block_hex_parse(script, size, hex))
        to = block_script_destination(script, size);
    if (to.kind == BLOCK_SCRIPT_OTHER)
        return error_set(error, "the node's script for it is not a standard one");
    return pay(chain, payout, error, &to);
}

/* Wallet import format: a prefix, 32 bytes, and perhaps a flag. */
static bool is_private_key(const char *text)
{
    uint8_t payload[BLOCK_BASE58_PAYLOAD_MAX];
    size_t size = 0;
    struct error ignored;
    return block_base58_decode(payload, &size, &ignored, text) && (size == 33 || size == 34);
}

static bool conclude(const struct block_chain *chain, struct block_payout *payout,
                     struct error *error, const char *address, bool accepted)
{
    snprintf(payout->address, sizeof payout->address, "%s", address);
    if (accepted)
        return true;
    if (is_private_key(address))
        return error_set(error, "the payout address is a private key; keep that secret, and give "
                                "its address");
    return error_set(error, "the address \"%.128s\" cannot be paid on %s (%s): %s", address,
                     chain->title, block_network_names[chain->network], error->text);
}

bool block_payout_from_address(const struct block_chain *chain, struct block_payout *payout,
                               struct error *error, const struct block_chains *chains,
                               const char *address)
{
    *payout = (struct block_payout){0};
    return conclude(chain, payout, error, address,
                    read_address(chain, payout, error, chains, address));
}

bool block_payout_from_script(const struct block_chain *chain, struct block_payout *payout,
                              struct error *error, const char *address, const char *script_hex)
{
    *payout = (struct block_payout){0};
    return conclude(chain, payout, error, address, read_script(chain, payout, error, script_hex));
}

bool block_payout_matches(const struct block_payout *payout, const uint8_t *script, size_t size)
{
    struct block_destination to = block_script_destination(script, size);
    uint8_t usual[BLOCK_SCRIPT_MAX];
    return payout->kind == BLOCK_PAYOUT_SCRIPT &&
           block_script_write(usual, &to) == payout->script_size &&
           memcmp(usual, payout->script, payout->script_size) == 0;
}

static bool format_base58(char *text, const struct block_words *prefixes, const uint8_t *hash)
{
    uint8_t payload[BLOCK_BASE58_PAYLOAD_MAX];
    size_t size = strlen(prefixes->words[0]) / 2;
    if (!prefixes->count || !block_hex_decode(payload, size, prefixes->words[0]))
        return false;
    memcpy(payload + size, hash, HASH_SIZE);
    block_base58_encode(text, payload, size + HASH_SIZE);
    return true;
}

void block_address_format(const struct block_chain *chain, char text[BLOCK_ADDRESS_SIZE],
                          const uint8_t *script, size_t size)
{
    struct block_destination to = block_script_destination(script, size);
    if (to.kind == BLOCK_SCRIPT_KEY_HASH && format_base58(text, &chain->p2pkh, to.hash))
        return;
    if (to.kind == BLOCK_SCRIPT_SCRIPT_HASH && format_base58(text, &chain->p2sh, to.hash))
        return;
    if (to.kind == BLOCK_SCRIPT_WITNESS && *chain->bech32) {
        block_bech32_encode(text, chain->bech32, to.witness_version, to.hash, to.size);
        return;
    }
    enum {
        SHOWN_MAX = 100
    };
    block_hex_encode(stpcpy(text, "script "), script, size < SHOWN_MAX ? size : SHOWN_MAX);
}
