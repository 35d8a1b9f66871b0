#include "block/header.h"

#include "block/wire.h"

static size_t third_hash_size(const struct block_algorithm *algorithm)
{
    return algorithm->input_size == BLOCK_INPUT_MAX ? 32 : 0;
}

static size_t nonce_size(const struct block_algorithm *algorithm)
{
    return algorithm->input_size == BLOCK_INPUT_MAX ? 32 : 4;
}

void block_header_write(const struct block_algorithm *algorithm, uint8_t *input,
                        const struct block_header *header)
{
    uint8_t *out = block_put32(input, header->version);
    out = block_put(out, &header->parent, sizeof header->parent);
    out = block_put(out, &header->merkle_root, sizeof header->merkle_root);
    out = block_put(out, header->third_hash, third_hash_size(algorithm));
    out = block_put32(out, header->time);
    out = block_put32(out, header->bits);
    block_put(out, header->nonce, nonce_size(algorithm));
}

static void take_into(struct block_cursor *cursor, void *out, size_t size)
{
    block_put(out, block_take(cursor, size), size);
}

void block_header_read(const struct block_algorithm *algorithm, struct block_header *header,
                       const uint8_t *input)
{
    struct block_cursor cursor = {.next = input, .left = algorithm->input_size};
    *header = (struct block_header){.version = (uint32_t)block_take_number(&cursor, 4)};
    take_into(&cursor, &header->parent, sizeof header->parent);
    take_into(&cursor, &header->merkle_root, sizeof header->merkle_root);
    take_into(&cursor, header->third_hash, third_hash_size(algorithm));
    header->time = (uint32_t)block_take_number(&cursor, 4);
    header->bits = (uint32_t)block_take_number(&cursor, 4);
    take_into(&cursor, header->nonce, nonce_size(algorithm));
}

size_t block_header_seal(const struct block_algorithm *algorithm, uint8_t out[BLOCK_HEADER_MAX],
                         const uint8_t *input, const uint8_t *solution)
{
    static const uint8_t zeros[BLOCK_SOLUTION_MAX];
    uint8_t *end = block_put(out, input, algorithm->input_size);
    if (algorithm->solution_size)
        end = block_put_sized(end, solution ? solution : zeros, algorithm->solution_size);
    return (size_t)(end - out);
}
