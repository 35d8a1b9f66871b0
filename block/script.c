#include "block/script.h"

#include "block/hash.h"
#include "block/wire.h"

#include <string.h>

enum {
    OP_0 = 0x00,
    OP_1 = 0x51,
    OP_16 = 0x60,
    OP_DUP = 0x76,
    OP_EQUAL = 0x87,
    OP_EQUALVERIFY = 0x88,
    OP_HASH160 = 0xa9,
    OP_CHECKSIG = 0xac,
    HASH_SIZE = 20,
};

uint8_t *block_script_put_number(uint8_t *out, uint32_t number)
{
    if (number <= 16) {
        *out = number ? (uint8_t)(OP_1 - 1 + number) : OP_0;
        return out + 1;
    }
    /* The top bit is the sign, so it must stay clear. */
    uint8_t bytes[8];
    block_store64(bytes, number);
    size_t size = 1;
    while ((uint64_t)number >> (8 * size - 1))
        size++;
    return block_put_sized(out, bytes, size);
}

size_t block_script_write(uint8_t script[BLOCK_SCRIPT_MAX], const struct block_destination *to)
{
    uint8_t *out = script;
    switch (to->kind) {
    case BLOCK_SCRIPT_OTHER:
        break;
    case BLOCK_SCRIPT_KEY_HASH:
        *out++ = OP_DUP;
        *out++ = OP_HASH160;
        out = block_put_sized(out, to->hash, to->size);
        *out++ = OP_EQUALVERIFY;
        *out++ = OP_CHECKSIG;
        break;
    case BLOCK_SCRIPT_SCRIPT_HASH:
        *out++ = OP_HASH160;
        out = block_put_sized(out, to->hash, to->size);
        *out++ = OP_EQUAL;
        break;
    case BLOCK_SCRIPT_WITNESS:
        out = block_script_put_number(out, to->witness_version);
        out = block_put_sized(out, to->hash, to->size);
        break;
    }
    return (size_t)(out - script);
}

/* Reads the script as the only kind that its first byte and size allow. */
static struct block_destination guess(const uint8_t *script, size_t size)
{
    struct block_destination to = {.size = HASH_SIZE};
    if (size == HASH_SIZE + 5 && script[0] == OP_DUP) {
        to.kind = BLOCK_SCRIPT_KEY_HASH;
        memcpy(to.hash, script + 3, to.size);
    } else if (size == HASH_SIZE + 3 && script[0] == OP_HASH160) {
        to.kind = BLOCK_SCRIPT_SCRIPT_HASH;
        memcpy(to.hash, script + 2, to.size);
    } else if (size >= 4 && size <= BLOCK_SCRIPT_MAX && script[0] <= OP_16) {
        to.kind = BLOCK_SCRIPT_WITNESS;
        to.witness_version = script[0] < OP_1 ? 0 : script[0] - (OP_1 - 1U);
        to.size = size - 2;
        memcpy(to.hash, script + 2, to.size);
    }
    return to;
}

struct block_destination block_script_destination(const uint8_t *script, size_t size)
{
    if ((size == 33 + 2 || size == 65 + 2) && script[0] == size - 2 &&
        script[size - 1] == OP_CHECKSIG) {
        struct block_destination key = {.kind = BLOCK_SCRIPT_KEY_HASH, .size = HASH_SIZE};
        block_hash160(key.hash, script + 1, size - 2);
        return key;
    }
    struct block_destination to = guess(script, size);
    uint8_t written[BLOCK_SCRIPT_MAX];
    if (to.kind != BLOCK_SCRIPT_OTHER && block_script_write(written, &to) == size &&
        memcmp(written, script, size) == 0)
        return to;
    return (struct block_destination){.kind = BLOCK_SCRIPT_OTHER};
}
