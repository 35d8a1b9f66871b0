/* Base58Check: a payload, and four bytes of its SHA-256d. */
#pragma once

#include "block/bytes.h"

enum {
    BLOCK_BASE58_PAYLOAD_MAX = 96,
    BLOCK_BASE58_TEXT_SIZE = 140,
};

MUST_USE bool block_base58_decode(uint8_t payload[BLOCK_BASE58_PAYLOAD_MAX], size_t *size,
                                  struct error *error, const char *text);

/* `size` is at most BLOCK_BASE58_PAYLOAD_MAX. */
void block_base58_encode(char text[BLOCK_BASE58_TEXT_SIZE], const uint8_t *payload, size_t size);
