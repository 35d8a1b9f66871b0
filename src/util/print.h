/* Results on stdout. main() reports a stream that failed. */
#pragma once

#include "block/error.h"

#include <jansson.h>

/* A line, with any text from nodes, drivers or users in it made harmless. */
PRINTF_LIKE(1) void print_line(const char *format, ...);

/* Such text as a JSON string, whether or not it is valid UTF-8. */
json_t *print_text(const char *text);

/* Prints a value on one line, and releases it. */
void print_json(json_t *json);
