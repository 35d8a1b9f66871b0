/* How a function says why it failed. */
#pragma once

#include <stdbool.h>

#define MUST_USE __attribute__((warn_unused_result))
#define PRINTF_LIKE(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))
#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

/* One line for the user that names the cause and, where there is one, the remedy. It starts in
 * lower case, has no full stop at its end, and is set only when the call fails. */
struct error {
    char text[1024];
};

/* Sets the text, cut to fit. The arguments may include error->text itself. */
PRINTF_LIKE(2) void error_format(struct error *error, const char *format, ...);

/* The same as an expression that is false, for `return error_set(error, ...)`. */
#define error_set(...) (error_format(__VA_ARGS__), false)
