/* Judging work, the same for every algorithm. `input` has algorithm->input_size bytes, nonce
 * included. `solution` has algorithm->solution_size bytes, and may be NULL where that is 0. */
#pragma once

#include "block/algorithm.h"
#include "block/target.h"

/* The hash to compare with a target. It does NOT check an Equihash solution. If scrypt gets no
 * memory, it is the highest there is. */
struct block_pow_hash block_pow_hash(const struct block_pow *pow, const uint8_t *input,
                                     const uint8_t *solution);

/* Checks an Equihash solution, and names the broken rule. True for the other algorithms. */
MUST_USE bool block_pow_check_solution(const struct block_pow *pow, struct error *error,
                                       const uint8_t *input, const uint8_t *solution);

/* Both: the solution is valid and the hash meets the target. */
MUST_USE bool block_pow_check(const struct block_pow *pow, struct error *error,
                              const uint8_t *input, const uint8_t *solution,
                              const struct block_target *target);

/* Writes the nonce that a search counts into the input's last four bytes. */
void block_pow_set_nonce(const struct block_pow *pow, uint8_t *input, uint32_t nonce);
