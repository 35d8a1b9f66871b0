#include "src/util/print.h"

#include "src/util/log.h"

#include <stdarg.h>

enum {
    LINE_SIZE = 4096
};

void print_line(const char *format, ...)
{
    char line[LINE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    puts(log_clean(line, sizeof line, line));
    fflush(stdout);
}

json_t *print_text(const char *text)
{
    char clean[LINE_SIZE];
    return json_string(log_clean(clean, sizeof clean, text));
}

void print_json(json_t *json)
{
    json_dumpf(json, stdout, JSON_REAL_PRECISION(9));
    putchar('\n');
    fflush(stdout);
    json_decref(json);
}
