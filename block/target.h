/* Targets: the number that a proof-of-work hash must not exceed. */
#pragma once

#include <stdint.h>

/* A 256-bit number, least significant byte first. Nodes print it the other way round. */
struct block_target {
    uint8_t bytes[32];
};
