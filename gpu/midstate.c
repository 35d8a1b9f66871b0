#include "gpu/midstate.h"

#include "block/bytes.h"
#include "block/equihash.h"
#include "gpu/kernels/blake2b.h"

/* libsodium keeps its state opaque, so this uses the kernels' own BLAKE2b. */
void gpu_equihash_midstate(uint64_t *state, const struct block_pow *pow, const uint8_t *input)
{
    /* The parameter block: digest size, no key, fan-out and depth 1, and the personal bytes. */
    unsigned n = pow->algorithm->n;
    uint8_t parameters[BLAKE2B_STATE_WORDS * sizeof *state] = {(uint8_t)(512 / n * (n / 8)), 0, 1,
                                                               1};
    block_equihash_personal(pow, parameters + sizeof parameters - BLOCK_EQUIHASH_PERSONAL_SIZE);
    for (uint32_t i = 0; i < BLAKE2B_STATE_WORDS; i++)
        state[i] = blake2b_iv(i) ^ block_load64(parameters + i * sizeof *state);

    uint64_t block[BLAKE2B_BLOCK_WORDS];
    for (size_t i = 0; i < BLAKE2B_BLOCK_WORDS; i++)
        block[i] = block_load64(input + i * sizeof *block);
    blake2b_compress(state, block, BLAKE2B_BLOCK_SIZE, false);
}
