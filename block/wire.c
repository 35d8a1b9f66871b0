#include "block/wire.h"

#include <string.h>

/* The first byte of a compact size that goes on for 2 bytes; the next two mean 4 and 8. */
enum {
    COUNT_MARK = 0xfd
};

uint8_t *block_put(uint8_t *out, const void *bytes, size_t size)
{
    return size ? mempcpy(out, bytes, size) : out;
}

uint8_t *block_put32(uint8_t *out, uint32_t value)
{
    block_store32(out, value);
    return out + 4;
}

uint8_t *block_put64(uint8_t *out, uint64_t value)
{
    block_store64(out, value);
    return out + 8;
}

uint8_t *block_put_count(uint8_t *out, uint64_t count)
{
    uint8_t bytes[8];
    block_store64(bytes, count);
    if (count < COUNT_MARK)
        return block_put(out, bytes, 1);
    unsigned doublings = (unsigned)(count > UINT16_MAX) + (count > UINT32_MAX);
    *out++ = (uint8_t)(COUNT_MARK + doublings);
    return block_put(out, bytes, (size_t)2 << doublings);
}

uint8_t *block_put_sized(uint8_t *out, const void *bytes, size_t size)
{
    return block_put(block_put_count(out, size), bytes, size);
}

const uint8_t *block_take(struct block_cursor *cursor, uint64_t size)
{
    if (cursor->failed || size > cursor->left) {
        *cursor = (struct block_cursor){.failed = true};
        return NULL;
    }
    const uint8_t *bytes = cursor->next;
    cursor->next += size;
    cursor->left -= size;
    return bytes;
}

uint64_t block_take_number(struct block_cursor *cursor, size_t size)
{
    uint8_t padded[8] = {0};
    const uint8_t *bytes = block_take(cursor, size);
    if (bytes)
        memcpy(padded, bytes, size);
    return block_load64(padded);
}

uint64_t block_take_count(struct block_cursor *cursor)
{
    uint64_t first = block_take_number(cursor, 1);
    if (first < COUNT_MARK)
        return first;
    return block_take_number(cursor, (size_t)2 << (first - COUNT_MARK));
}
