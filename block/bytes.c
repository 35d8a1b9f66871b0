#include "block/bytes.h"

#include <string.h>

/* A digit's value with bit 4 set, so that 0 marks every other character. libsodium's decoder runs
 * in constant time, which is several times too slow for a full block. */
static const uint8_t digit_values[256] = {
    ['0'] = 16, 17, 18, 19, 20, 21,         22, 23, 24, 25, ['A'] = 26,
    27,         28, 29, 30, 31, ['a'] = 26, 27, 28, 29, 30, 31,
};

char *block_hex_encode(char *hex, const uint8_t *bytes, size_t size)
{
    static const char digits[] = "0123456789abcdef";
    for (size_t i = 0; i < size; i++) {
        *hex++ = digits[bytes[i] >> 4];
        *hex++ = digits[bytes[i] & 15];
    }
    *hex = '\0';
    return hex;
}

bool block_hex_decode(uint8_t *bytes, size_t size, const char *hex)
{
    unsigned valid = 16;
    for (size_t i = 0; i < size; i++) {
        unsigned high = digit_values[(uint8_t)hex[2 * i]];
        unsigned low = digit_values[(uint8_t)hex[2 * i + 1]];
        valid &= high & low;
        bytes[i] = (uint8_t)(high << 4 | (low & 15));
    }
    return valid;
}

bool block_hex_parse(uint8_t *bytes, size_t size, const char *text)
{
    return text && strnlen(text, 2 * size + 1) == 2 * size && block_hex_decode(bytes, size, text);
}

static void reverse(uint8_t out[32], const uint8_t in[32])
{
    for (size_t i = 0; i < 32; i++)
        out[i] = in[31 - i];
}

struct block_display block_display(const uint8_t bytes[32])
{
    uint8_t reversed[32];
    reverse(reversed, bytes);
    struct block_display display;
    block_hex_encode(display.text, reversed, sizeof reversed);
    return display;
}

bool block_display_parse(uint8_t bytes[32], const char *text)
{
    uint8_t reversed[32];
    if (!block_hex_parse(reversed, sizeof reversed, text))
        return false;
    reverse(bytes, reversed);
    return true;
}
