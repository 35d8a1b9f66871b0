/* A node's configuration in each dialect. The same bytes serve as the included file "more" and,
 * from their first NUL on, as settings.json. */
#include "rpc/discovery/settings.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static char directory[] = "/tmp/adit-fuzz-XXXXXX";
static const char *const names[] = {"more", "settings.json", "conf"};

static const char *path_of(const char *name)
{
    static char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", directory, name);
    return path;
}

static void remove_files(void)
{
    for (size_t i = 0; i < COUNT_OF(names); i++)
        unlink(path_of(names[i]));
}

static void remove_directory(void)
{
    rmdir(directory);
}

static void write_file(const char *name, const uint8_t *data, size_t size)
{
    FILE *file = fopen(path_of(name), "w");
    if (!file || fwrite(data, 1, size, file) != size || fclose(file) != 0)
        abort();
}

static void read_as(enum block_dialect dialect, enum block_network network)
{
    const struct block_chain chain = {.dialect = dialect, .network = network};
    struct rpc_nodeconf conf;
    struct error error = {""};
    const struct rpc_nodefiles files = {.datadir = directory, .conf = path_of("conf")};
    bool is_read = rpc_nodeconf_read(&conf, &error, &chain, &files);
    if (is_read ? conf.port > UINT16_MAX || !conf.host[0] : !error.text[0])
        abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static bool has_directory;
    if (!has_directory && (!mkdtemp(directory) || atexit(remove_directory) != 0))
        abort();
    has_directory = true;

    size_t length = strnlen((const char *)data, size);
    write_file("conf", data, length);
    write_file("more", data, length);
    if (length < size)
        write_file("settings.json", data + length + 1, size - length - 1);
    read_as(BLOCK_DIALECT_CORE, BLOCK_MAIN);
    read_as(BLOCK_DIALECT_CORE, BLOCK_REGTEST);
    read_as(BLOCK_DIALECT_FLAT, BLOCK_TEST);
    read_as(BLOCK_DIALECT_TOML, BLOCK_REGTEST);
    remove_files();
    return 0;
}
