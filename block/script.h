/* The standard output scripts. */
#pragma once

#include "block/bytes.h"

enum {
    BLOCK_SCRIPT_MAX = 42
};

enum block_script_kind {
    BLOCK_SCRIPT_OTHER,
    BLOCK_SCRIPT_KEY_HASH, /* also pay-to-pubkey, which the same key spends */
    BLOCK_SCRIPT_SCRIPT_HASH,
    BLOCK_SCRIPT_WITNESS,
};

/* Whom a script pays. Unused bytes are zero. */
struct block_destination {
    enum block_script_kind kind;
    unsigned witness_version;
    uint8_t hash[40]; /* 20 bytes, or a witness program */
    size_t size;
};

struct block_destination block_script_destination(const uint8_t *script, size_t size);

/* Returns the script's size, which is 0 for BLOCK_SCRIPT_OTHER. */
size_t block_script_write(uint8_t script[BLOCK_SCRIPT_MAX], const struct block_destination *to);

/* Pushes a number as a script must, in at most 6 bytes, and returns the end. */
uint8_t *block_script_put_number(uint8_t *out, uint32_t number);
