#include "tests/unit/support.h"

#include <glob.h>
#include <inttypes.h>
#include <limits.h>
#include <sodium.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define FIXTURES ADIT_SOURCE_DIR "/../shared/fixtures/"

static void fixture_path(char path[PATH_MAX], const char *name)
{
    if (access(FIXTURES, R_OK) != 0) {
        print_message("skipped: no fixtures at %s\n", FIXTURES);
        skip();
    }
    snprintf(path, PATH_MAX, FIXTURES "%s", name);
}

json_t *test_fixture(const char *name)
{
    char path[PATH_MAX];
    fixture_path(path, name);
    json_error_t error;
    json_t *fixture = json_load_file(path, 0, &error);
    if (!fixture)
        fail_msg("%s: %s", name, error.text);
    return fixture;
}

void test_each_fixture(const char *pattern, void (*visit)(const char *name, json_t *fixture))
{
    char path[PATH_MAX];
    fixture_path(path, pattern);
    glob_t found;
    assert_int_equal(glob(path, 0, NULL, &found), 0);
    for (size_t i = 0; i < found.gl_pathc; i++) {
        const char *name = found.gl_pathv[i] + strlen(FIXTURES);
        json_t *fixture = test_fixture(name);
        visit(name, fixture);
        json_decref(fixture);
    }
    globfree(&found);
}

size_t test_hex(uint8_t *out, size_t capacity, const json_t *hex)
{
    assert_true(json_is_string(hex));
    size_t size = 0;
    assert_int_equal(sodium_hex2bin(out, capacity, json_string_value(hex), json_string_length(hex),
                                    NULL, &size, NULL),
                     0);
    return size;
}

uint64_t test_random(void)
{
    static bool seeded;
    static unsigned short state[3];
    if (!seeded) {
        const char *text = getenv("ADIT_SEED");
        uint64_t seed = text ? strtoull(text, NULL, 10) : 1;
        print_message("ADIT_SEED=%" PRIu64 "\n", seed);
        memcpy(state, &seed, sizeof state);
        seeded = true;
    }
    uint64_t high = (uint32_t)jrand48(state);
    return high << 32 | (uint32_t)jrand48(state);
}

void test_random_bytes(void *out, size_t size)
{
    for (size_t i = 0; i < size; i++)
        ((uint8_t *)out)[i] = (uint8_t)test_random();
}
