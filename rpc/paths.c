#include "rpc/paths.h"

#include <pwd.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

bool rpc_path_join(char out[PATH_MAX], struct error *error, const char *directory, const char *name)
{
    if (name[0] == '/')
        directory = "";
    bool needs_slash = directory[0] && name[0] && directory[strlen(directory) - 1] != '/';
    char joined[PATH_MAX];
    int length = snprintf(joined, sizeof joined, "%s%s%s", directory, needs_slash ? "/" : "", name);
    if (length >= PATH_MAX)
        return error_set(error, "the path %.60s... is over %d bytes long", joined, PATH_MAX - 1);
    memcpy(out, joined, (size_t)length + 1);
    return true;
}

/* What follows `directory` in the path, or NULL if the path is not within it. */
static const char *below(const char *path, const char *directory)
{
    size_t length = strlen(directory);
    if (strncmp(path, directory, length) != 0 || (path[length] && path[length] != '/'))
        return NULL;
    return path + length + strspn(path + length, "/");
}

static const char *home_directory(void)
{
    const char *home = getenv("HOME");
    if (home && home[0])
        return home;
    const struct passwd *user = getpwuid(getuid());
    return user ? user->pw_dir : NULL;
}

bool rpc_path_typed(char out[PATH_MAX], struct error *error, const char *directory,
                    const char *name)
{
    const char *rest = below(name, "~");
    if (!rest)
        return rpc_path_join(out, error, directory, name);
    const char *home = home_directory();
    if (!home)
        return error_set(error, "%s needs a home directory, and HOME is not set", name);
    return rpc_path_join(out, error, home, rest);
}

bool rpc_path_default(char out[PATH_MAX], struct error *error, const char *name)
{
    static const struct {
        const char *directory, *variable;
    } bases[] = {
        {"~/.config", "XDG_CONFIG_HOME"},
        {"~/.cache", "XDG_CACHE_HOME"},
        {"~/.local/state", "XDG_STATE_HOME"},
    };
    for (size_t i = 0; i < COUNT_OF(bases); i++) {
        const char *rest = below(name, bases[i].directory);
        const char *moved = getenv(bases[i].variable);
        if (rest && moved && moved[0] == '/') /* XDG says to ignore a relative path */
            return rpc_path_join(out, error, moved, rest);
    }
    return rpc_path_typed(out, error, "", name);
}

void rpc_path_make_directories(const char *path)
{
    if (access(path, F_OK) == 0)
        return;
    char directory[PATH_MAX];
    for (const char *slash = path; *slash && (slash = strchr(slash + 1, '/'));) {
        snprintf(directory, sizeof directory, "%.*s", (int)(slash - path), path);
        mkdir(directory, 0700);
    }
}
