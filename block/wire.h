/* Reading and writing the serial form of blocks and transactions. */
#pragma once

#include "block/bytes.h"

enum {
    BLOCK_COUNT_SIZE_MAX = 9
};

/* Writers return the end of what they wrote. The caller provides the room. */
uint8_t *block_put(uint8_t *out, const void *bytes, size_t size);
uint8_t *block_put32(uint8_t *out, uint32_t value);
uint8_t *block_put64(uint8_t *out, uint64_t value);

/* A compact size: 1, 3, 5 or 9 bytes. */
uint8_t *block_put_count(uint8_t *out, uint64_t count);

/* The size as a compact size, then the bytes. */
uint8_t *block_put_sized(uint8_t *out, const void *bytes, size_t size);

/* After an overrun it stays failed and yields NULL or 0, so a parser checks once, at the end. */
struct block_cursor {
    const uint8_t *next;
    size_t left;
    bool failed;
};

const uint8_t *block_take(struct block_cursor *cursor, uint64_t size);

/* A little-endian number of up to 8 bytes. */
uint64_t block_take_number(struct block_cursor *cursor, size_t size);

uint64_t block_take_count(struct block_cursor *cursor);
