#include "src/util/log.h"

#include "src/util/output.h"

#include <stdarg.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

static const struct {
    const char *name, *prefix, *colour;
    enum output_rank rank;
} levels[] = {
    [LOG_LEVEL_DEBUG] = {"debug", "debug: ", "\033[2m", OUTPUT_ROUTINE},
    [LOG_LEVEL_INFO] = {"info", "", "", OUTPUT_ROUTINE},
    [LOG_LEVEL_NOTICE] = {"info", "", "\033[1m", OUTPUT_VITAL},
    [LOG_LEVEL_WARN] = {"warning", "warning: ", "\033[33m", OUTPUT_WARNING},
    [LOG_LEVEL_ERROR] = {"error", "error: ", "\033[31m", OUTPUT_VITAL},
};

static _Atomic enum log_level threshold = LOG_LEVEL_INFO;
static atomic_bool as_json;
static atomic_size_t dropped;

void log_setup(enum log_level level, bool json)
{
    threshold = level;
    as_json = json;
}

/* The length of the well-formed UTF-8 character at `text`, or 0. */
static size_t decode(uint32_t *code, const unsigned char *text)
{
    static const uint32_t smallest[] = {0, 0, 0x80, 0x800, 0x10000};
    *code = text[0];
    if (text[0] < 0x80)
        return 1;
    if (text[0] < 0xc0 || text[0] > 0xf4)
        return 0;
    size_t length = 2U + (text[0] >= 0xe0) + (text[0] >= 0xf0);
    *code &= 0x7fU >> length;
    for (size_t i = 1; i < length; i++) {
        if ((text[i] & 0xc0) != 0x80)
            return 0;
        *code = *code << 6 | (text[i] & 0x3fU);
    }
    bool is_surrogate = *code >= 0xd800 && *code <= 0xdfff;
    return *code < smallest[length] || *code > 0x10ffff || is_surrogate ? 0 : length;
}

static bool steers_the_display(uint32_t code)
{
    bool is_control = code < 0x20 || (code >= 0x7f && code < 0xa0);
    bool is_layout = code == 0x61c || code == 0x200e || code == 0x200f ||
                     (code >= 0x2028 && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069);
    return is_control || is_layout;
}

char *log_clean(char *out, size_t size, const char *text)
{
    size_t used = 0;
    while (*text) {
        uint32_t code;
        size_t length = decode(&code, (const unsigned char *)text);
        bool keep = length && !steers_the_display(code);
        if (used + (keep ? length : 1) >= size)
            break;
        if (keep)
            memmove(out + used, text, length);
        else
            out[used] = code == '\t' || code == '\n' || code == '\r' ? ' ' : '?';
        used += keep ? length : 1;
        text += length ? length : 1;
    }
    out[used] = '\0';
    return out;
}

bool log_has_colour(int stream)
{
    const char *refusal = getenv("NO_COLOR");
    return output_is_terminal(stream) && !(refusal && *refusal);
}

bool log_is_live(void)
{
    return !as_json && threshold <= LOG_LEVEL_INFO && output_is_foreground();
}

bool log_print(const char *line)
{
    return output_result(line);
}

/* A string to free(), or NULL if memory is short. */
PRINTF_LIKE(1) static char *new_line(const char *format, ...)
{
    char *line;
    va_list arguments;
    va_start(arguments, format);
    int size = vasprintf(&line, format, arguments);
    va_end(arguments);
    return size < 0 ? NULL : line;
}

json_t *log_time(void)
{
    struct timespec now;
    struct tm utc;
    char seconds[32];
    clock_gettime(CLOCK_REALTIME, &now);
    strftime(seconds, sizeof seconds, "%FT%T", gmtime_r(&now.tv_sec, &utc));
    return json_sprintf("%s.%03ldZ", seconds, now.tv_nsec / 1000000);
}

char *log_record(enum log_level level, const json_t *members, const char *message)
{
    level = members && level == LOG_LEVEL_DEBUG ? LOG_LEVEL_INFO : level;
    json_t *record =
        json_pack("{sossss}", "time", log_time(), "level", levels[level].name, "message", message);
    json_object_update(record, (json_t *)members);
    char *text = json_dumps(record, JSON_COMPACT);
    char *line = text ? new_line("%s\n", text) : NULL;
    free(text);
    json_decref(record);
    return line;
}

static char *plain_line(enum log_level level, const char *message)
{
    time_t now = time(NULL);
    struct tm local;
    char stamp[32];
    strftime(stamp, sizeof stamp, "%F %T", localtime_r(&now, &local));
    if (log_has_colour(STDERR_FILENO))
        return new_line("\033[2m%s\033[0m %s%s%s\033[0m\n", stamp, levels[level].colour,
                        levels[level].prefix, message);
    return new_line("%s %s%s\n", stamp, levels[level].prefix, message);
}

/* False if the line was dropped. */
static bool put(enum output_rank rank, enum log_level level, const json_t *members,
                const char *message)
{
    char *line = as_json ? log_record(level, members, message) : plain_line(level, message);
    bool ok = line && output_log(rank, line);
    free(line);
    return ok;
}

static void report_drops(enum output_rank rank)
{
    size_t count = atomic_exchange(&dropped, 0);
    if (count == 0)
        return;
    char message[128];
    snprintf(message, sizeof message, "%zu routine lines were dropped while nobody read the log",
             count);
    if (!put(rank, LOG_LEVEL_WARN, NULL, message))
        dropped += count;
}

void log_report_drops(void)
{
    report_drops(OUTPUT_WARNING);
}

void log_event(enum log_level level, const json_t *members, const char *message)
{
    if (level < threshold && !(as_json && members))
        return;
    report_drops(OUTPUT_ROUTINE);
    bool is_about_block = json_object_get(members, "id") && level > LOG_LEVEL_DEBUG;
    dropped += !put(is_about_block ? OUTPUT_VITAL : levels[level].rank, level, members, message);
}

void log_write(enum log_level level, const char *format, ...)
{
    if (level < threshold)
        return;
    char message[LOG_MESSAGE_MAX];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    log_event(level, NULL, log_clean(message, sizeof message, message));
}

void log_block_hex(const char *hex)
{
    char *line = new_line("{\"block\":\"%s\"}\n", hex);
    if (!line || !output_log(OUTPUT_VITAL, line))
        fprintf(stderr, "{\"block\":\"%s\"}\n", hex); /* which needs no memory */
    free(line);
}

void log_ring_bell(void)
{
    if (!as_json && output_is_terminal(STDERR_FILENO))
        output_log(OUTPUT_ROUTINE, "\a");
}
