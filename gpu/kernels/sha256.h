/* SHA-256 of a message of exactly 64 bytes, in big-endian words. */
#pragma once

#include "gpu/kernels/platform.h"

CONSTANT_TABLE u32 sha256_constants[64] = {
    0x428a2f98, 0x71374491, 0xb5c0fbcf, 0xe9b5dba5, 0x3956c25b, 0x59f111f1, 0x923f82a4, 0xab1c5ed5,
    0xd807aa98, 0x12835b01, 0x243185be, 0x550c7dc3, 0x72be5d74, 0x80deb1fe, 0x9bdc06a7, 0xc19bf174,
    0xe49b69c1, 0xefbe4786, 0x0fc19dc6, 0x240ca1cc, 0x2de92c6f, 0x4a7484aa, 0x5cb0a9dc, 0x76f988da,
    0x983e5152, 0xa831c66d, 0xb00327c8, 0xbf597fc7, 0xc6e00bf3, 0xd5a79147, 0x06ca6351, 0x14292967,
    0x27b70a85, 0x2e1b2138, 0x4d2c6dfc, 0x53380d13, 0x650a7354, 0x766a0abb, 0x81c2c92e, 0x92722c85,
    0xa2bfe8a1, 0xa81a664b, 0xc24b8b70, 0xc76c51a3, 0xd192e819, 0xd6990624, 0xf40e3585, 0x106aa070,
    0x19a4c116, 0x1e376c08, 0x2748774c, 0x34b0bcb5, 0x391c0cb3, 0x4ed8aa4a, 0x5b9cca4f, 0x682e6ff3,
    0x748f82ee, 0x78a5636f, 0x84c87814, 0x8cc70208, 0x90befffa, 0xa4506ceb, 0xbef9a3f7, 0xc67178f2,
};

/* The second block is all padding. These are its schedule plus the constants above. */
CONSTANT_TABLE u32 sha256_padding_inputs[64] = {
    0xc28a2f98, 0x71374491, 0xb5c0fbcf, 0xe9b5dba5, 0x3956c25b, 0x59f111f1, 0x923f82a4, 0xab1c5ed5,
    0xd807aa98, 0x12835b01, 0x243185be, 0x550c7dc3, 0x72be5d74, 0x80deb1fe, 0x9bdc06a7, 0xc19bf374,
    0x649b69c1, 0xf0fe4786, 0x0fe1edc6, 0x240cf254, 0x4fe9346f, 0x6cc984be, 0x61b9411e, 0x16f988fa,
    0xf2c65152, 0xa88e5a6d, 0xb019fc65, 0xb9d99ec7, 0x9a1231c3, 0xe70eeaa0, 0xfdb1232b, 0xc7353eb0,
    0x3069bad5, 0xcb976d5f, 0x5a0f118f, 0xdc1eeefd, 0x0a35b689, 0xde0b7a04, 0x58f4ca9d, 0xe15d5b16,
    0x007f3e86, 0x37088980, 0xa507ea32, 0x6fab9537, 0x17406110, 0x0d8cd6f1, 0xcdaa3b6d, 0xc0bbbe37,
    0x83613bda, 0xdb48a363, 0x0b02e931, 0x6fd15ca7, 0x521afaca, 0x31338431, 0x6ed41a95, 0x6d437890,
    0xc39c91f2, 0x9eccabbd, 0xb5c9a0e6, 0x532fb63c, 0xd2c741c6, 0x07237ea3, 0xa4954b68, 0x4c191d76,
};

/* The eight working variables stay where they are, and their names move round by one. */
DEVICE void sha256_round(u32 working[8], u32 round, u32 input)
{
    u32 a = working[(0 - round) % 8], b = working[(1 - round) % 8], c = working[(2 - round) % 8];
    u32 e = working[(4 - round) % 8], f = working[(5 - round) % 8], g = working[(6 - round) % 8];
    u32 sum = working[(7 - round) % 8] + input + ((e & f) ^ (~e & g)) +
              (rotate_right(e, 6) ^ rotate_right(e, 11) ^ rotate_right(e, 25));
    working[(3 - round) % 8] += sum;
    working[(7 - round) % 8] = sum + ((a & b) ^ (a & c) ^ (b & c)) +
                               (rotate_right(a, 2) ^ rotate_right(a, 13) ^ rotate_right(a, 22));
}

/* Replaces one word of the schedule by the one that comes 16 later. */
DEVICE void sha256_extend(u32 schedule[16], u32 i)
{
    u32 early = schedule[(i + 1) % 16], late = schedule[(i + 14) % 16];
    schedule[i] += schedule[(i + 9) % 16] +
                   (rotate_right(early, 7) ^ rotate_right(early, 18) ^ early >> 3) +
                   (rotate_right(late, 17) ^ rotate_right(late, 19) ^ late >> 10);
}

/* Uses up the message. */
DEVICE void sha256_of_block(u32 digest[8], u32 message[16])
{
    const u32 initial[8] = {0x6a09e667, 0xbb67ae85, 0x3c6ef372, 0xa54ff53a,
                            0x510e527f, 0x9b05688c, 0x1f83d9ab, 0x5be0cd19};
    u32 working[8];
    UNROLL
    for (u32 i = 0; i < 8; i++)
        working[i] = initial[i];

    SHA_UNROLL
    for (u32 base = 0;; base += 16) {
        UNROLL
        for (u32 i = 0; i < 16; i++)
            sha256_round(working, i, message[i] + sha256_constants[base + i]);
        if (base == 48)
            break;
        UNROLL
        for (u32 i = 0; i < 16; i++)
            sha256_extend(message, i);
    }
    UNROLL
    for (u32 i = 0; i < 8; i++)
        digest[i] = working[i] += initial[i];

    SHA_UNROLL
    for (u32 base = 0; base < 64; base += 16) {
        UNROLL
        for (u32 i = 0; i < 16; i++)
            sha256_round(working, i, sha256_padding_inputs[base + i]);
    }
    UNROLL
    for (u32 i = 0; i < 8; i++)
        digest[i] += working[i];
}
