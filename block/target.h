/* Targets: the number that a proof-of-work hash must not exceed. */
#pragma once

#include "block/hash.h"

/* A 256-bit number, least significant byte first. Nodes print it the other way round: see
 * block_display() and block_display_parse(). */
struct block_target {
    uint8_t bytes[32];
};

/* Expands a header's compact form. Fails if that is negative, zero or over 256 bits. */
MUST_USE bool block_target_from_bits(struct block_target *target, uint32_t bits);

/* The target that this share of all hashes meets; the share is clamped to 0..1. */
struct block_target block_target_from_probability(double probability);

/* Whether the hash is at most the target. */
bool block_target_met(const struct block_target *target, const struct block_pow_hash *hash);

/* The mean number of hashes (for Equihash, of solutions) to a block: 2^256 / (target + 1). */
double block_target_work(const struct block_target *target);
