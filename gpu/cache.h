/* Small files that only save time: compiled programs and tuning results. An entry that is missing,
 * torn or cannot be written is no error, and a NULL folder keeps none. Processes may share one. */
#pragma once

#include <stddef.h>
#include <stdint.h>

struct gpu_cache_key {
    uint8_t digest[32];
};

/* The key for all the texts that decide what an entry holds. */
struct gpu_cache_key gpu_cache_key(const char *const *texts, size_t count);

/* The entry's bytes, which the caller frees, or NULL. */
uint8_t *gpu_cache_read(size_t *size, const char *folder, const struct gpu_cache_key *key);

void gpu_cache_write(const char *folder, const struct gpu_cache_key *key, const uint8_t *bytes,
                     size_t size);
