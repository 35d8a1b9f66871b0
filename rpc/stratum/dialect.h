/* What Stratum's two dialects have in common, and how they count difficulty. A message is one JSON
 * object on a line. Every function here that writes one returns it with its line feed, for the
 * caller to free, or NULL if memory is short. */
#pragma once

#include "block/job.h"

enum stratum_dialect {
    STRATUM_V1,     /* 80-byte headers: the miner varies the coinbase */
    STRATUM_ZIP301, /* Equihash: the miner varies the 32-byte nonce */
};

/* Why a request is refused. */
enum stratum_code {
    STRATUM_OK = 0,
    STRATUM_OTHER = 20,
    STRATUM_STALE = 21,
    STRATUM_DUPLICATE = 22,
    STRATUM_TOO_EASY = 23,
    STRATUM_UNAUTHORIZED = 24,
    STRATUM_UNSUBSCRIBED = 25,
};

/* A connection's own part of the search: the server fixes the start of the extranonce or, under
 * ZIP 301, of the nonce. */
struct stratum_subscription {
    enum stratum_dialect dialect;
    uint8_t prefix[BLOCK_EXTRANONCE_MAX];
    size_t prefix_size;
    size_t suffix_size; /* what is left to the miner */
};

enum stratum_dialect stratum_dialect_of(const struct block_algorithm *algorithm);

/* The mean number of hashes, or of Equihash solutions, to a share of difficulty 1. */
double stratum_unit(const struct block_algorithm *algorithm);

struct block_target stratum_target(const struct block_algorithm *algorithm, double difficulty);
double stratum_difficulty(const struct block_algorithm *algorithm,
                          const struct block_target *target);
