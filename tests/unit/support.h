/* What every unit test needs: cmocka, recorded fixtures and replayable random numbers. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <jansson.h>

/* Loads a file of ../shared/fixtures, such as "myriad/pow-vectors.json". Skips the running test if
 * that folder is absent. The caller releases the result. */
json_t *test_fixture(const char *name);

/* Calls `visit` on each fixture whose name matches the shell pattern, and fails if none does. */
typedef void test_visitor(const char *name, json_t *fixture);
void test_each_fixture(const char *pattern, test_visitor *visit);

/* The same for the project's own recordings in tests/recorded, which are never absent. */
void test_each_recording(const char *pattern, test_visitor *visit);

/* Decodes a JSON hex string into `out` and returns its length; fails the test if it cannot. */
size_t test_hex(uint8_t *out, size_t capacity, const json_t *hex);

/* Random numbers from a seed that is printed at first use. ADIT_SEED sets it. */
uint64_t test_random(void);
void test_random_bytes(void *out, size_t size);
