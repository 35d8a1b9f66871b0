/* SHA-256 of one 64-byte message in each lane. */
#pragma once

#include "gpu/cpu/simd/vector.h"

/* Both are in words, as the specification reads and writes them. The messages are used up. */
void VARIANT(cpu_sha256)(v32 hashes[WAYS][8], v32 messages[WAYS][16]);
