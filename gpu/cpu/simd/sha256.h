/* SHA-256 of one 64-byte message in each lane. */
#pragma once

#include "gpu/cpu/simd/vector.h"

/* Both are in words, as the specification reads and writes them. */
void VARIANT(cpu_sha256)(v32 hash[8], const v32 message[16]);
