/* Bech32 (BIP 173) and Bech32m (BIP 350), without their limit of 90 characters, which shielded
 * addresses exceed. */
#pragma once

#include "block/bytes.h"

enum {
    BLOCK_BECH32_SIZE = 512
};

struct block_bech32 {
    char prefix[BLOCK_BECH32_SIZE];    /* in lower case */
    uint8_t groups[BLOCK_BECH32_SIZE]; /* of five bits, without the checksum */
    size_t count;
    bool modified; /* Bech32m */
};

MUST_USE bool block_bech32_decode(struct block_bech32 *decoded, struct error *error,
                                  const char *text);

/* The data as whole bytes, without any bits that are left over. Returns their number. */
size_t block_bech32_bytes(const struct block_bech32 *decoded, uint8_t bytes[BLOCK_BECH32_SIZE]);

/* Reads a witness address: its version, 0 to 16, and its program, 2 to 40 bytes. */
MUST_USE bool block_bech32_witness(const struct block_bech32 *decoded, unsigned *version,
                                   uint8_t program[40], size_t *size, struct error *error);

/* Writes a witness address. The prefix has at most 83 characters. */
void block_bech32_encode(char text[BLOCK_BECH32_SIZE], const char *prefix, unsigned version,
                         const uint8_t *program, size_t size);
