#include "block/bech32.h"

#include <ctype.h>
#include <string.h>

enum {
    CHECKSUM_GROUPS = 6,
    RESIDUE = 1,
    RESIDUE_MODIFIED = 0x2bc830a3,
};

static const char alphabet[] = "qpzry9x8gf2tvdw0s3jn54khce6mua7l";

static uint32_t absorb(uint32_t residue, unsigned group)
{
    static const uint32_t generator[] = {0x3b6a57b2, 0x26508e6d, 0x1ea119fa, 0x3d4233dd,
                                         0x2a1462b3};
    uint32_t next = (residue & 0x1ffffff) << 5 ^ group;
    for (unsigned i = 0; i < COUNT_OF(generator); i++)
        if (residue >> (25 + i) & 1)
            next ^= generator[i];
    return next;
}

static uint32_t residue_of(const char *prefix, const uint8_t *groups, size_t count)
{
    uint32_t residue = 1;
    for (const char *c = prefix; *c; c++)
        residue = absorb(residue, (unsigned char)*c >> 5);
    residue = absorb(residue, 0);
    for (const char *c = prefix; *c; c++)
        residue = absorb(residue, (unsigned char)*c & 31);
    for (size_t i = 0; i < count; i++)
        residue = absorb(residue, groups[i]);
    return residue;
}

/* Cuts a string of bits afresh, and fills the last group with zeros. Returns the new count. */
static size_t regroup(uint8_t *out, unsigned to, const uint8_t *in, size_t count, unsigned from)
{
    size_t made = (count * from + to - 1) / to;
    memset(out, 0, made);
    for (size_t bit = 0; bit < count * from; bit++)
        if (in[bit / from] >> (from - 1 - bit % from) & 1)
            out[bit / to] |= (uint8_t)(1U << (to - 1 - bit % to));
    return made;
}

bool block_bech32_decode(struct block_bech32 *decoded, struct error *error, const char *text)
{
    const char *separator = strrchr(text, '1');
    size_t length = strlen(text);
    if (!separator || separator == text || strlen(separator + 1) < CHECKSUM_GROUPS ||
        length >= BLOCK_BECH32_SIZE)
        return error_set(error, "it is mistyped, or has the wrong length");

    *decoded = (struct block_bech32){0};
    bool upper = false, lower = false;
    for (size_t i = 0; i < length; i++) {
        unsigned char c = (unsigned char)text[i];
        upper |= isupper(c) != 0;
        lower |= islower(c) != 0;
        const char *place = strchr(alphabet, tolower(c));
        if (c <= ' ' || c > '~' || (text + i > separator && !place))
            return error_set(error, "character %zu cannot appear in an address", i + 1);
        if (text + i < separator)
            decoded->prefix[i] = (char)tolower(c);
        else if (text + i > separator)
            decoded->groups[decoded->count++] = (uint8_t)(place - alphabet);
    }
    if (upper && lower)
        return error_set(error, "it mixes upper and lower case");

    uint32_t residue = residue_of(decoded->prefix, decoded->groups, decoded->count);
    if (residue != RESIDUE && residue != RESIDUE_MODIFIED)
        return error_set(error, "its checksum is wrong, so it is mistyped");
    decoded->modified = residue == RESIDUE_MODIFIED;
    decoded->count -= CHECKSUM_GROUPS;
    return true;
}

size_t block_bech32_bytes(const struct block_bech32 *decoded, uint8_t bytes[BLOCK_BECH32_SIZE])
{
    regroup(bytes, 8, decoded->groups, decoded->count, 5);
    return decoded->count * 5 / 8;
}

bool block_bech32_witness(const struct block_bech32 *decoded, unsigned *version,
                          uint8_t program[40], size_t *size, struct error *error)
{
    if (!decoded->count || decoded->groups[0] > 16)
        return error_set(error, "it has no valid witness version");
    *version = decoded->groups[0];

    uint8_t bytes[BLOCK_BECH32_SIZE];
    size_t bits = 5 * (decoded->count - 1);
    size_t made = regroup(bytes, 8, decoded->groups + 1, decoded->count - 1, 5);
    *size = bits / 8;
    if (bits % 8 > 4 || (made > *size && bytes[*size]))
        return error_set(error, "its padding is wrong");
    if (*version ? *size < 2 || *size > 40 : *size != 20 && *size != 32)
        return error_set(error, "its witness program has the wrong length");
    if (decoded->modified != (*version > 0))
        return error_set(error, "its checksum is of the wrong kind for witness version %u",
                         *version);
    memcpy(program, bytes, *size);
    return true;
}

void block_bech32_encode(char text[BLOCK_BECH32_SIZE], const char *prefix, unsigned version,
                         const uint8_t *program, size_t size)
{
    uint8_t groups[BLOCK_BECH32_SIZE] = {(uint8_t)version};
    size_t count = 1 + regroup(groups + 1, 5, program, size, 8) + CHECKSUM_GROUPS;
    uint32_t checksum = residue_of(prefix, groups, count) ^ (version ? RESIDUE_MODIFIED : RESIDUE);
    for (unsigned i = 0; i < CHECKSUM_GROUPS; i++)
        groups[count - 1 - i] = checksum >> 5 * i & 31;

    char *out = stpcpy(stpcpy(text, prefix), "1");
    for (size_t i = 0; i < count; i++)
        out[i] = alphabet[groups[i]];
    out[count] = '\0';
}
