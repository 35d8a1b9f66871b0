#include "block/shielded.h"

#include "block/wire.h"

#include <sodium.h>
#include <string.h>

enum {
    KEY_SIZE = 32,
    DIVERSIFIER_SIZE = 11,
    RECEIVER_SIZE = DIVERSIFIER_SIZE + KEY_SIZE,
    PERSONAL_SIZE = 16,
    DIGEST_MAX = 64,
};

static void add_key(struct block_shielded_keys *keys, const uint8_t *key)
{
    if (keys->count < BLOCK_SHIELDED_KEYS_MAX)
        memcpy(keys->keys[keys->count++], key, KEY_SIZE);
    else
        keys->is_partial = true;
}

static void blake2b(uint8_t *digest, size_t digest_size, const void *personal, const uint8_t *bytes,
                    size_t size)
{
    crypto_generichash_blake2b_salt_personal(digest, digest_size, bytes, size, NULL, 0, NULL,
                                             personal);
}

/* One step of F4Jumble: mixes the hash `name` of one part into the other. */
static void mix(uint8_t *into, size_t size, char name, uint8_t round, const uint8_t *from,
                size_t from_size)
{
    for (size_t at = 0; at < size; at += DIGEST_MAX) {
        uint8_t personal[PERSONAL_SIZE] = "UA_F4Jumble_";
        memcpy(personal + 12, (uint8_t[]){(uint8_t)name, round, (uint8_t)(at / DIGEST_MAX)}, 3);
        uint8_t digest[DIGEST_MAX];
        blake2b(digest, name == 'H' ? size : DIGEST_MAX, personal, from, from_size);
        for (size_t i = 0; i < DIGEST_MAX && at + i < size; i++)
            into[at + i] ^= digest[i];
    }
}

static void unjumble(uint8_t *bytes, size_t size)
{
    size_t left = size / 2 < DIGEST_MAX ? size / 2 : DIGEST_MAX;
    for (uint8_t round = 2; round-- > 0;) {
        mix(bytes, left, 'H', round, bytes + left, size - left);
        mix(bytes + left, size - left, 'G', round, bytes, left);
    }
}

/* A list of receivers, each with its type and length, then the prefix filled up with zeros. */
static bool read_unified(struct block_shielded_keys *keys, const char *prefix, uint8_t *bytes,
                         size_t size)
{
    enum {
        PADDING_SIZE = 16,
        JUMBLED_MIN = 48,
        TYPE_SAPLING = 2,
        TYPE_ORCHARD = 3,
    };
    if (size < JUMBLED_MIN)
        return false;
    unjumble(bytes, size);
    struct block_cursor cursor = {.next = bytes, .left = size - PADDING_SIZE};
    if (strncmp((const char *)bytes + cursor.left, prefix, PADDING_SIZE) != 0)
        return false;
    while (cursor.left) {
        uint64_t type = block_take_count(&cursor);
        uint64_t length = block_take_count(&cursor);
        const uint8_t *receiver = block_take(&cursor, length);
        if (receiver && length == RECEIVER_SIZE && (type == TYPE_SAPLING || type == TYPE_ORCHARD))
            add_key(keys, receiver + DIVERSIFIER_SIZE);
    }
    return !cursor.failed;
}

bool block_shielded_address(struct block_shielded_keys *keys, struct error *error,
                            const struct block_bech32 *address)
{
    *keys = (struct block_shielded_keys){0};
    uint8_t bytes[BLOCK_BECH32_SIZE];
    size_t size = block_bech32_bytes(address, bytes);
    if (address->modified)
        return read_unified(keys, address->prefix, bytes, size) ||
               error_set(error, "it is not a valid unified address");
    if (size != RECEIVER_SIZE)
        return error_set(error, "it has the wrong length for a Sapling address");
    add_key(keys, bytes + DIVERSIFIER_SIZE);
    return true;
}

void block_shielded_recover(struct block_shielded_keys *keys, enum block_pool pool,
                            const uint8_t *output)
{
    /* An output is cv, in an action two more fields, then the note's commitment, the ephemeral
     * key, the encrypted note, and what is encrypted for the sender: pk_d and esk. */
    enum {
        FIELD = 32,
        NOTE_SIZE = 580,
        FOR_SENDER_SIZE = 80,
    };
    bool is_action = pool == BLOCK_POOL_ORCHARD;
    const uint8_t *commitment = output + (is_action ? 3 * FIELD : FIELD);
    const uint8_t *ephemeral_key = commitment + FIELD;

    uint8_t input[4][FIELD] = {{0}}; /* the viewing key comes first */
    memcpy(input[1], output, FIELD);
    memcpy(input[2], commitment, FIELD);
    memcpy(input[3], ephemeral_key, FIELD);
    uint8_t cipher_key[KEY_SIZE];
    blake2b(cipher_key, sizeof cipher_key, is_action ? "Zcash_Orchardock" : "Zcash_Derive_ock",
            (const uint8_t *)input, sizeof input);

    static const uint8_t nonce[crypto_aead_chacha20poly1305_IETF_NPUBBYTES];
    uint8_t plain[FOR_SENDER_SIZE];
    if (crypto_aead_chacha20poly1305_ietf_decrypt(plain, NULL, NULL,
                                                  ephemeral_key + FIELD + NOTE_SIZE,
                                                  FOR_SENDER_SIZE, NULL, 0, nonce, cipher_key) == 0)
        add_key(keys, plain);
    else
        keys->is_partial = true;
}

bool block_shielded_share_key(const struct block_shielded_keys *a,
                              const struct block_shielded_keys *b)
{
    for (size_t i = 0; i < a->count; i++)
        for (size_t j = 0; j < b->count; j++)
            if (memcmp(a->keys[i], b->keys[j], KEY_SIZE) == 0)
                return true;
    return false;
}
