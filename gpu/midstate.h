#pragma once

#include "block/algorithm.h"

/* BLAKE2b's eight words of state after the first 128 bytes of an Equihash input, which all of its
 * hashes share. */
void gpu_equihash_midstate(uint64_t *state, const struct block_pow *pow, const uint8_t *input);
