/* Numbers and hex as bytes. */
#pragma once

#include "block/error.h"

#include <stddef.h>
#include <stdint.h>

static inline uint32_t block_load32(const uint8_t *bytes)
{
    return (uint32_t)bytes[0] | (uint32_t)bytes[1] << 8 | (uint32_t)bytes[2] << 16 |
           (uint32_t)bytes[3] << 24;
}

static inline uint64_t block_load64(const uint8_t *bytes)
{
    return block_load32(bytes) | (uint64_t)block_load32(bytes + 4) << 32;
}

/* Like the loads, little-endian. */
static inline void block_store32(uint8_t *bytes, uint32_t value)
{
    for (unsigned i = 0; i < 4; i++)
        bytes[i] = (uint8_t)(value >> 8 * i);
}

static inline void block_store64(uint8_t *bytes, uint64_t value)
{
    block_store32(bytes, (uint32_t)value);
    block_store32(bytes + 4, (uint32_t)(value >> 32));
}

/* Writes 2 * size lower-case digits and a NUL. Returns the address of the NUL. */
char *block_hex_encode(char *hex, const uint8_t *bytes, size_t size);

/* Reads 2 * size digits of either case, which `hex` must hold. After a failure, `bytes` is junk. */
MUST_USE bool block_hex_decode(uint8_t *bytes, size_t size, const char *hex);

/* The same for a string, which fails unless it is exactly 2 * size digits long. */
MUST_USE bool block_hex_parse(uint8_t *bytes, size_t size, const char *text);

/* A 256-bit value as nodes print it: 64 digits, last byte first. It is returned by value, so
 * `block_display(id.bytes).text` can stand in an argument list. */
struct block_display {
    char text[65];
};

struct block_display block_display(const uint8_t bytes[32]);

/* The reverse. `text` must be exactly 64 digits; NULL fails. */
MUST_USE bool block_display_parse(uint8_t bytes[32], const char *text);
