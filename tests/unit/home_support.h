/* For tests of options and discovery: an empty home directory, files in it, and a command line. */
#pragma once

#include "rpc/paths.h"
#include "src/config/options.h"
#include "tests/unit/support.h"

#include <ftw.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define USER_CONFIG ".config/adit/adit.conf"
#define HOME_TEST(test) cmocka_unit_test_setup_teardown(test, home_enter, home_leave)
#define ARGS(...) ((const char *const[]){"adit", __VA_ARGS__, NULL})
#define NO_ARGS ((const char *const[]){"adit", NULL})

static struct {
    char path[PATH_MAX];
    struct error error;
    const struct options *options;
    char *argv[64]; /* as the last home_try() left it */
} home;

static inline void assert_holds(const char *text, const char *part)
{
    if (!strstr(text, part))
        fail_msg("\"%s\" is not in: %s", part, text);
}

static inline void assert_lacks(const char *text, const char *part)
{
    if (strstr(text, part))
        fail_msg("\"%s\" is in: %s", part, text);
}

/* The absolute path of a name in the home directory. It lasts until the next call. */
static inline const char *home_path(const char *name)
{
    static char path[PATH_MAX];
    assert_true(rpc_path_join(path, &home.error, home.path, name));
    return path;
}

static inline void home_write_bytes(const char *name, const char *bytes, size_t size)
{
    rpc_path_make_directories(name);
    FILE *file = fopen(name, "w");
    assert_non_null(file);
    assert_int_equal(fwrite(bytes, 1, size, file), size);
    assert_int_equal(fclose(file), 0);
}

/* Makes the directories on the way, too. */
static inline void home_write(const char *name, const char *text)
{
    home_write_bytes(name, text, strlen(text));
}

static inline void home_forget(void)
{
    options_free(home.options);
    home.options = NULL;
    for (size_t i = 0; i < COUNT_OF(home.argv); i++) {
        free(home.argv[i]);
        home.argv[i] = NULL;
    }
}

/* The options, which last until the next call; or NULL, with home.error. */
static inline const struct options *home_try(const char *const *args)
{
    home_forget();
    int argc = 0;
    for (; args[argc]; argc++)
        home.argv[argc] = strdup(args[argc]);
    home.options = options_parse(&home.error, argc, home.argv);
    return home.options;
}

static inline const struct options *home_parse(const char *const *args)
{
    if (!home_try(args)) {
        fail_msg("%s", home.error.text);
        abort(); /* not reached, which cmocka does not declare */
    }
    return home.options;
}

static inline void home_refuse(const char *const *args, const char *cause)
{
    if (home_try(args))
        fail_msg("accepted, where \"%s\" was expected", cause);
    assert_holds(home.error.text, cause);
}

static inline int home_enter(void **state)
{
    (void)state;
    clearenv();
    snprintf(home.path, sizeof home.path, "/tmp/adit-home-XXXXXX");
    if (!mkdtemp(home.path) || setenv("HOME", home.path, 1) != 0 || chdir(home.path) != 0)
        return -1;
    home_write(USER_CONFIG, ""); /* hides the system's */
    return 0;
}

static inline int home_remove(const char *path, const struct stat *status, int kind,
                              struct FTW *place)
{
    (void)status, (void)kind, (void)place;
    return remove(path);
}

static inline int home_leave(void **state)
{
    (void)state;
    home_forget();
    return chdir("/") || nftw(home.path, home_remove, 8, FTW_DEPTH | FTW_PHYS);
}
