/* An entry is a file named for its key: the bytes, then their checksum. */
#include "gpu/cache.h"

#include <fcntl.h>
#include <limits.h>
#include <sodium.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    CHECKSUM_SIZE = 32,
    ENTRY_MAX = 256 << 20
};

struct gpu_cache_key gpu_cache_key(const char *const *texts, size_t count)
{
    struct gpu_cache_key key;
    crypto_generichash_state state;
    crypto_generichash_init(&state, NULL, 0, sizeof key.digest);
    for (size_t i = 0; i < count; i++)
        crypto_generichash_update(&state, (const uint8_t *)texts[i], strlen(texts[i]) + 1);
    crypto_generichash_final(&state, key.digest, sizeof key.digest);
    return key;
}

static void checksum(uint8_t out[CHECKSUM_SIZE], const struct gpu_cache_key *key,
                     const uint8_t *bytes, size_t size)
{
    crypto_generichash(out, CHECKSUM_SIZE, bytes, size, key->digest, sizeof key->digest);
}

static bool entry_path(char path[PATH_MAX], const char *folder, const struct gpu_cache_key *key)
{
    char name[2 * sizeof key->digest + 1];
    sodium_bin2hex(name, sizeof name, key->digest, sizeof key->digest);
    return folder && snprintf(path, PATH_MAX, "%s/%s", folder, name) < PATH_MAX;
}

static uint8_t *read_entry(size_t *size, int file, const struct gpu_cache_key *key)
{
    struct stat status;
    if (fstat(file, &status) != 0 || status.st_size <= CHECKSUM_SIZE || status.st_size > ENTRY_MAX)
        return NULL;
    *size = (size_t)status.st_size - CHECKSUM_SIZE;
    uint8_t *bytes = malloc((size_t)status.st_size);
    if (bytes && read(file, bytes, (size_t)status.st_size) == status.st_size) {
        uint8_t expected[CHECKSUM_SIZE];
        checksum(expected, key, bytes, *size);
        if (memcmp(expected, bytes + *size, CHECKSUM_SIZE) == 0)
            return bytes;
    }
    free(bytes);
    return NULL;
}

uint8_t *gpu_cache_read(size_t *size, const char *folder, const struct gpu_cache_key *key)
{
    char path[PATH_MAX];
    int file = entry_path(path, folder, key) ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    if (file < 0)
        return NULL;
    uint8_t *bytes = read_entry(size, file, key);
    close(file);
    return bytes;
}

void gpu_cache_write(const char *folder, const struct gpu_cache_key *key, const uint8_t *bytes,
                     size_t size)
{
    char path[PATH_MAX], draft[PATH_MAX + sizeof ".XXXXXX"];
    if (!entry_path(path, folder, key))
        return;
    snprintf(draft, sizeof draft, "%s.XXXXXX", path);
    int file = mkostemp(draft, O_CLOEXEC);
    if (file < 0)
        return;

    uint8_t sum[CHECKSUM_SIZE];
    checksum(sum, key, bytes, size);
    bool is_whole = write(file, bytes, size) == (ssize_t)size &&
                    write(file, sum, sizeof sum) == (ssize_t)sizeof sum;
    if (close(file) != 0 || !is_whole || rename(draft, path) != 0)
        unlink(draft);
}
