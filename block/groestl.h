/* Groestl-512, written plainly, and Myriad-Groestl on top of it.
 *
 * A state is the specification's byte sequence: 16 columns of 8 bytes, so that the byte in row r of
 * column c is state[8 * c + r]. */
#pragma once

#include "block/hash.h"

enum {
    BLOCK_GROESTL_STATE_SIZE = 128,
    BLOCK_GROESTL_ROUNDS = 14,
};

enum block_groestl_permutation {
    BLOCK_GROESTL_P,
    BLOCK_GROESTL_Q,
};

/* The AES S-box. */
extern const uint8_t block_groestl_sbox[256];

/* ShiftBytes: row r of column c is taken from column (c + shift[permutation][r]) % 16. */
extern const uint8_t block_groestl_shift[2][8];

/* The initial chaining value, and the single padded message block of an 80-byte header. */
extern const uint8_t block_groestl_initial[BLOCK_GROESTL_STATE_SIZE];
void block_groestl_pad(uint8_t message[BLOCK_GROESTL_STATE_SIZE], const uint8_t header[80]);

void block_groestl512(uint8_t digest[64], const uint8_t header[80]);

/* SHA-256 of Groestl-512. */
struct block_pow_hash block_myr_gr(const uint8_t header[80]);
