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

#define RECORDED ADIT_SOURCE_DIR "/tests/recorded/"

static void need_fixtures(void)
{
    if (access(FIXTURES, R_OK) != 0) {
        print_message("skipped: no fixtures at %s\n", FIXTURES);
        skip();
    }
}

static json_t *load(const char *folder, const char *name)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s%s", folder, name);
    json_error_t error;
    json_t *fixture = json_load_file(path, 0, &error);
    if (!fixture)
        fail_msg("%s: %s", name, error.text);
    return fixture;
}

static void load_each(const char *folder, const char *pattern, test_visitor *visit)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s%s", folder, pattern);
    glob_t found;
    assert_int_equal(glob(path, 0, NULL, &found), 0);
    for (size_t i = 0; i < found.gl_pathc; i++) {
        const char *name = found.gl_pathv[i] + strlen(folder);
        json_t *fixture = load(folder, name);
        visit(name, fixture);
        json_decref(fixture);
    }
    globfree(&found);
}

json_t *test_fixture(const char *name)
{
    need_fixtures();
    return load(FIXTURES, name);
}

void test_each_fixture(const char *pattern, test_visitor *visit)
{
    need_fixtures();
    load_each(FIXTURES, pattern, visit);
}

void test_each_recording(const char *pattern, test_visitor *visit)
{
    load_each(RECORDED, pattern, visit);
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
