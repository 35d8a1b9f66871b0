#include "gpu/cpu/simd/sha256.h"

static const uint32_t initial[8] = {
    0x6a09e667, 0xbb67ae85, 0x3c6ef372, 0xa54ff53a, 0x510e527f, 0x9b05688c, 0x1f83d9ab, 0x5be0cd19,
};

static const uint32_t constants[64] = {
    0x428a2f98, 0x71374491, 0xb5c0fbcf, 0xe9b5dba5, 0x3956c25b, 0x59f111f1, 0x923f82a4, 0xab1c5ed5,
    0xd807aa98, 0x12835b01, 0x243185be, 0x550c7dc3, 0x72be5d74, 0x80deb1fe, 0x9bdc06a7, 0xc19bf174,
    0xe49b69c1, 0xefbe4786, 0x0fc19dc6, 0x240ca1cc, 0x2de92c6f, 0x4a7484aa, 0x5cb0a9dc, 0x76f988da,
    0x983e5152, 0xa831c66d, 0xb00327c8, 0xbf597fc7, 0xc6e00bf3, 0xd5a79147, 0x06ca6351, 0x14292967,
    0x27b70a85, 0x2e1b2138, 0x4d2c6dfc, 0x53380d13, 0x650a7354, 0x766a0abb, 0x81c2c92e, 0x92722c85,
    0xa2bfe8a1, 0xa81a664b, 0xc24b8b70, 0xc76c51a3, 0xd192e819, 0xd6990624, 0xf40e3585, 0x106aa070,
    0x19a4c116, 0x1e376c08, 0x2748774c, 0x34b0bcb5, 0x391c0cb3, 0x4ed8aa4a, 0x5b9cca4f, 0x682e6ff3,
    0x748f82ee, 0x78a5636f, 0x84c87814, 0x8cc70208, 0x90befffa, 0xa4506ceb, 0xbef9a3f7, 0xc67178f2,
};

/* Word `round` of the schedule, of which `words` keeps the last 16. */
INLINE v32 schedule(v32 words[16], unsigned round)
{
    if (round >= 16) {
        v32 early = words[(round - 15) % 16], late = words[(round - 2) % 16];
        words[round % 16] += (rotate32(early, 7) ^ rotate32(early, 18) ^ early >> 3) +
                             words[(round - 7) % 16] +
                             (rotate32(late, 17) ^ rotate32(late, 19) ^ late >> 10);
    }
    return words[round % 16];
}

/* Unrolled, so that the compiler works out the padding block's schedule. */
INLINE void compress(v32 hash[8], v32 words[16])
{
    v32 a = hash[0], b = hash[1], c = hash[2], d = hash[3];
    v32 e = hash[4], f = hash[5], g = hash[6], h = hash[7];
    UNROLL
    for (unsigned round = 0; round < 64; round++) {
        v32 first = h + constants[round] + schedule(words, round) + (g ^ (e & (f ^ g))) +
                    (rotate32(e, 6) ^ rotate32(e, 11) ^ rotate32(e, 25));
        v32 second =
            (rotate32(a, 2) ^ rotate32(a, 13) ^ rotate32(a, 22)) + (b ^ ((a ^ b) & (b ^ c)));
        h = g, g = f, f = e, e = d + first;
        d = c, c = b, b = a, a = first + second;
    }
    hash[0] += a, hash[1] += b, hash[2] += c, hash[3] += d;
    hash[4] += e, hash[5] += f, hash[6] += g, hash[7] += h;
}

void VARIANT(cpu_sha256)(v32 hash[8], const v32 message[16])
{
    v32 words[16];
    memcpy(words, message, sizeof words);
    for (unsigned i = 0; i < 8; i++)
        hash[i] = (v32){0} + initial[i];
    compress(hash, words);

    v32 padding[16] = {[0] = (v32){0} + 0x80000000, [15] = (v32){0} + 512};
    compress(hash, padding);
}
