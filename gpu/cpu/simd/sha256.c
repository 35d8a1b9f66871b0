#include "gpu/cpu/simd/sha256.h"

#include "gpu/kernels/sha256_constants.h"

static const uint32_t initial[8] = {SHA256_INITIAL};
static const uint32_t constants[64] = {SHA256_CONSTANTS};
static const uint32_t padding_inputs[64] = {SHA256_PADDING_INPUTS};

INLINE v32 rotations(v32 word, unsigned a, unsigned b, unsigned c)
{
    return rotate32(word, a) ^ rotate32(word, b) ^ rotate32(word, c);
}

/* Returns word i of the 16 at hand, and if `more` are needed replaces it by the one 16 later. */
INLINE v32 take_word(v32 words[16], unsigned i, bool more)
{
    v32 word = words[i], early = words[(i + 1) % 16], late = words[(i + 14) % 16];
    if (more)
        words[i] = word + words[(i + 9) % 16] +
                   (rotate32(early, 7) ^ rotate32(early, 18) ^ early >> 3) +
                   (rotate32(late, 17) ^ rotate32(late, 19) ^ late >> 10);
    return word;
}

INLINE void step(v32 v[8], v32 input)
{
    v32 first = v[7] + input + (v[6] ^ (v[4] & (v[5] ^ v[6]))) + rotations(v[4], 6, 11, 25);
    v32 second = rotations(v[0], 2, 13, 22) + majority(v[0], v[1], v[2]);
    UNROLLED
    for (unsigned i = 7; i > 0; i--)
        v[i] = v[i - 1];
    v[4] += first;
    v[0] = first + second;
}

/* Unrolling further would overflow the processor's cache of decoded instructions. */
INLINE void sixteen_steps(v32 v[WAYS][8], v32 messages[WAYS][16], const uint32_t *addends,
                          bool more)
{
    UNROLLED
    for (unsigned i = 0; i < 16 * WAYS; i++) {
        v32 word = messages ? take_word(messages[i % WAYS], i / WAYS, more) : (v32){0};
        step(v[i % WAYS], word + addends[i / WAYS]);
    }
}

__attribute__((nonnull)) void VARIANT(cpu_sha256)(v32 hashes[WAYS][8], v32 messages[WAYS][16])
{
    v32 v[WAYS][8];
    UNROLLED
    for (unsigned i = 0; i < WAYS * 8; i++)
        v[i / 8][i % 8] = (v32){0} + initial[i % 8];
    for (unsigned round = 0; round < 48; round += 16)
        sixteen_steps(v, messages, constants + round, true);
    sixteen_steps(v, messages, constants + 48, false);
    UNROLLED
    for (unsigned i = 0; i < WAYS * 8; i++)
        hashes[i / 8][i % 8] = v[i / 8][i % 8] += initial[i % 8];

    for (unsigned round = 0; round < 64; round += 16)
        sixteen_steps(v, NULL, padding_inputs + round, false);
    UNROLLED
    for (unsigned i = 0; i < WAYS * 8; i++)
        hashes[i / 8][i % 8] += v[i / 8][i % 8];
}
