#include "block/base58.h"

#include "block/hash.h"

#include <string.h>

enum {
    BASE = 58,
    CHECKSUM_SIZE = 4,
    DIGITS_MAX = BLOCK_BASE58_TEXT_SIZE - 1,
};

static const char alphabet[] = "123456789ABCDEFGHJKLMNPQRSTUVWXYZabcdefghijkmnopqrstuvwxyz";

/* Converts a big-endian number between bases, and keeps a zero digit for each that leads it.
 * Returns the number of digits, or 0 if they do not fit. */
static size_t rebase(uint8_t out[DIGITS_MAX], unsigned to, const uint8_t *in, size_t count,
                     unsigned from)
{
    uint8_t backwards[DIGITS_MAX] = {0};
    size_t length = 0, zeros = 0;
    while (zeros < count && !in[zeros])
        zeros++;
    for (size_t i = zeros; i < count; i++) {
        unsigned carry = in[i];
        size_t place = 0;
        for (; place < length || carry; place++) {
            if (zeros + place == DIGITS_MAX)
                return 0;
            carry += backwards[place] * from;
            backwards[place] = (uint8_t)(carry % to);
            carry /= to;
        }
        length = place;
    }
    length += zeros;
    for (size_t i = 0; i < length; i++)
        out[i] = backwards[length - 1 - i];
    return length;
}

bool block_base58_decode(uint8_t payload[BLOCK_BASE58_PAYLOAD_MAX], size_t *size,
                         struct error *error, const char *text)
{
    size_t length = strspn(text, alphabet);
    if (text[length])
        return error_set(error, "character %zu cannot appear in an address", length + 1);
    if (length > DIGITS_MAX)
        return error_set(error, "it is too long");
    uint8_t digits[DIGITS_MAX] = {0}, bytes[DIGITS_MAX], checksum[32];
    for (size_t i = 0; i < length; i++)
        digits[i] = (uint8_t)(strchr(alphabet, text[i]) - alphabet);

    size_t count = rebase(bytes, 256, digits, length, BASE);
    if (count <= CHECKSUM_SIZE || count > BLOCK_BASE58_PAYLOAD_MAX + CHECKSUM_SIZE)
        return error_set(error, "it has the wrong length");
    *size = count - CHECKSUM_SIZE;
    block_sha256d(checksum, bytes, *size);
    if (memcmp(checksum, bytes + *size, CHECKSUM_SIZE) != 0)
        return error_set(error, "its checksum is wrong, so it is mistyped");
    memcpy(payload, bytes, *size);
    return true;
}

void block_base58_encode(char text[BLOCK_BASE58_TEXT_SIZE], const uint8_t *payload, size_t size)
{
    uint8_t bytes[BLOCK_BASE58_PAYLOAD_MAX + 32], digits[DIGITS_MAX];
    memcpy(bytes, payload, size);
    block_sha256d(bytes + size, payload, size);
    size_t length = rebase(digits, BASE, bytes, size + CHECKSUM_SIZE, 256);
    for (size_t i = 0; i < length; i++)
        text[i] = alphabet[digits[i]];
    text[length] = '\0';
}
