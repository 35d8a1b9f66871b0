#include "block/groestl.h"

#include <string.h>

enum {
    ROWS = 8,
    COLUMNS = 16,
    STATE = BLOCK_GROESTL_STATE_SIZE,
};

const uint8_t block_groestl_sbox[256] = {
    0x63, 0x7c, 0x77, 0x7b, 0xf2, 0x6b, 0x6f, 0xc5, 0x30, 0x01, 0x67, 0x2b, 0xfe, 0xd7, 0xab, 0x76,
    0xca, 0x82, 0xc9, 0x7d, 0xfa, 0x59, 0x47, 0xf0, 0xad, 0xd4, 0xa2, 0xaf, 0x9c, 0xa4, 0x72, 0xc0,
    0xb7, 0xfd, 0x93, 0x26, 0x36, 0x3f, 0xf7, 0xcc, 0x34, 0xa5, 0xe5, 0xf1, 0x71, 0xd8, 0x31, 0x15,
    0x04, 0xc7, 0x23, 0xc3, 0x18, 0x96, 0x05, 0x9a, 0x07, 0x12, 0x80, 0xe2, 0xeb, 0x27, 0xb2, 0x75,
    0x09, 0x83, 0x2c, 0x1a, 0x1b, 0x6e, 0x5a, 0xa0, 0x52, 0x3b, 0xd6, 0xb3, 0x29, 0xe3, 0x2f, 0x84,
    0x53, 0xd1, 0x00, 0xed, 0x20, 0xfc, 0xb1, 0x5b, 0x6a, 0xcb, 0xbe, 0x39, 0x4a, 0x4c, 0x58, 0xcf,
    0xd0, 0xef, 0xaa, 0xfb, 0x43, 0x4d, 0x33, 0x85, 0x45, 0xf9, 0x02, 0x7f, 0x50, 0x3c, 0x9f, 0xa8,
    0x51, 0xa3, 0x40, 0x8f, 0x92, 0x9d, 0x38, 0xf5, 0xbc, 0xb6, 0xda, 0x21, 0x10, 0xff, 0xf3, 0xd2,
    0xcd, 0x0c, 0x13, 0xec, 0x5f, 0x97, 0x44, 0x17, 0xc4, 0xa7, 0x7e, 0x3d, 0x64, 0x5d, 0x19, 0x73,
    0x60, 0x81, 0x4f, 0xdc, 0x22, 0x2a, 0x90, 0x88, 0x46, 0xee, 0xb8, 0x14, 0xde, 0x5e, 0x0b, 0xdb,
    0xe0, 0x32, 0x3a, 0x0a, 0x49, 0x06, 0x24, 0x5c, 0xc2, 0xd3, 0xac, 0x62, 0x91, 0x95, 0xe4, 0x79,
    0xe7, 0xc8, 0x37, 0x6d, 0x8d, 0xd5, 0x4e, 0xa9, 0x6c, 0x56, 0xf4, 0xea, 0x65, 0x7a, 0xae, 0x08,
    0xba, 0x78, 0x25, 0x2e, 0x1c, 0xa6, 0xb4, 0xc6, 0xe8, 0xdd, 0x74, 0x1f, 0x4b, 0xbd, 0x8b, 0x8a,
    0x70, 0x3e, 0xb5, 0x66, 0x48, 0x03, 0xf6, 0x0e, 0x61, 0x35, 0x57, 0xb9, 0x86, 0xc1, 0x1d, 0x9e,
    0xe1, 0xf8, 0x98, 0x11, 0x69, 0xd9, 0x8e, 0x94, 0x9b, 0x1e, 0x87, 0xe9, 0xce, 0x55, 0x28, 0xdf,
    0x8c, 0xa1, 0x89, 0x0d, 0xbf, 0xe6, 0x42, 0x68, 0x41, 0x99, 0x2d, 0x0f, 0xb0, 0x54, 0xbb, 0x16,
};

const uint8_t block_groestl_shift[2][8] = {
    [BLOCK_GROESTL_P] = {0, 1, 2, 3, 4, 5, 6, 11},
    [BLOCK_GROESTL_Q] = {1, 3, 5, 11, 0, 2, 4, 6},
};

/* The digest's size in bits, big-endian. */
const uint8_t block_groestl_initial[STATE] = {[STATE - 2] = 512 >> 8};

/* Doubles each of eight bytes in the AES field. */
static uint64_t doubled(uint64_t bytes)
{
    const uint64_t ones = 0x0101010101010101;
    return (bytes & 0x7f * ones) << 1 ^ (bytes >> 7 & ones) * 0x1b;
}

static void mix_bytes(uint8_t column[8])
{
    static const uint8_t circulant[ROWS] = {2, 2, 3, 4, 5, 3, 5, 7};
    uint64_t rotated = block_load64(column);
    uint64_t by_one = 0, by_two = 0, by_four = 0;
    for (unsigned i = 0; i < ROWS; i++) {
        by_one ^= circulant[i] & 1 ? rotated : 0;
        by_two ^= circulant[i] & 2 ? rotated : 0;
        by_four ^= circulant[i] & 4 ? rotated : 0;
        rotated = rotated >> 8 | rotated << 56;
    }
    block_store64(column, by_one ^ doubled(by_two ^ doubled(by_four)));
}

static void add_round_constant(uint8_t state[STATE], enum block_groestl_permutation permutation,
                               unsigned round)
{
    unsigned row = 0;
    if (permutation == BLOCK_GROESTL_Q) {
        for (unsigned i = 0; i < STATE; i++)
            state[i] ^= 0xff;
        row = ROWS - 1;
    }
    for (unsigned column = 0; column < COLUMNS; column++)
        state[ROWS * column + row] ^= (uint8_t)(column << 4 ^ round);
}

/* Counted from 0: AddRoundConstant, SubBytes, ShiftBytes, MixBytes. */
static void do_round(uint8_t state[STATE], enum block_groestl_permutation permutation,
                     unsigned round)
{
    add_round_constant(state, permutation, round);
    uint8_t shifted[STATE];
    for (unsigned column = 0; column < COLUMNS; column++)
        for (unsigned row = 0; row < ROWS; row++) {
            unsigned source = (column + block_groestl_shift[permutation][row]) % COLUMNS;
            shifted[ROWS * column + row] = block_groestl_sbox[state[ROWS * source + row]];
        }
    for (unsigned column = 0; column < COLUMNS; column++)
        mix_bytes(shifted + ROWS * column);
    memcpy(state, shifted, STATE);
}

static void add(uint8_t sum[STATE], const uint8_t term[STATE])
{
    for (unsigned i = 0; i < STATE; i++)
        sum[i] ^= term[i];
}

static void add_permuted(uint8_t sum[STATE], enum block_groestl_permutation permutation,
                         const uint8_t input[STATE])
{
    uint8_t state[STATE];
    memcpy(state, input, STATE);
    for (unsigned round = 0; round < BLOCK_GROESTL_ROUNDS; round++)
        do_round(state, permutation, round);
    add(sum, state);
}

void block_groestl_pad(uint8_t message[STATE], const uint8_t header[80])
{
    memset(message, 0, STATE);
    memcpy(message, header, 80);
    message[80] = 0x80;
    message[STATE - 1] = 1; /* the number of blocks, big-endian */
}

void block_groestl512(uint8_t digest[64], const uint8_t header[80])
{
    uint8_t message[STATE], chain[STATE];
    block_groestl_pad(message, header);
    memcpy(chain, block_groestl_initial, STATE);

    /* h = P(h + m) + Q(m) + h, and the digest is the second half of P(h) + h. */
    add_permuted(chain, BLOCK_GROESTL_Q, message);
    add(message, block_groestl_initial);
    add_permuted(chain, BLOCK_GROESTL_P, message);
    add_permuted(chain, BLOCK_GROESTL_P, chain);
    memcpy(digest, chain + STATE - 64, 64);
}

struct block_pow_hash block_myr_gr(const uint8_t header[80])
{
    uint8_t digest[64];
    block_groestl512(digest, header);
    struct block_pow_hash hash;
    block_sha256(hash.bytes, digest, sizeof digest);
    return hash;
}
