#include "src/util/log.h"

#include <errno.h>
#include <jansson.h>
#include <pthread.h>
#include <signal.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum {
    MESSAGE_MAX = 4096,
    FOOTER_MAX = 32768,
};

static const struct {
    const char *name, *prefix, *colour;
} levels[] = {
    [LOG_LEVEL_DEBUG] = {"debug", "debug: ", "\033[2m"},
    [LOG_LEVEL_INFO] = {"info", "", ""},
    [LOG_LEVEL_NOTICE] = {"info", "", ""},
    [LOG_LEVEL_WARN] = {"warning", "warning: ", "\033[33m"},
    [LOG_LEVEL_ERROR] = {"error", "error: ", "\033[31m"},
};

static _Atomic enum log_level threshold = LOG_LEVEL_INFO;
static atomic_bool as_json;

static pthread_mutex_t screen = PTHREAD_MUTEX_INITIALIZER;
static char footer[FOOTER_MAX];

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

static bool is_capable_terminal(int stream)
{
    const char *term = getenv("TERM");
    return isatty(stream) && term && strcmp(term, "dumb") != 0;
}

bool log_has_colour(int stream)
{
    const char *refusal = getenv("NO_COLOR");
    return is_capable_terminal(stream) && !(refusal && *refusal);
}

bool log_is_live(void)
{
    pid_t foreground = tcgetpgrp(STDERR_FILENO); /* fails unless it is our controlling terminal */
    return !as_json && threshold <= LOG_LEVEL_INFO && is_capable_terminal(STDERR_FILENO) &&
           (foreground < 0 || foreground == getpgrp());
}

/* The cursor rests at the top of the footer. So one "erase below" removes it, however the terminal
 * has rewrapped it since, and a shell that takes over after a kill finds no mode left set. The
 * erasing starts in column 2, because tmux saves a screen that is erased from its corner. */
static const char erase_footer[] = "\033[2G\033[J\r\033[K";

/* On Ctrl-Z, so that the shell does not write over the footer. */
static void erase_and_stop(int number)
{
    (void)number;
    if (write(STDERR_FILENO, erase_footer, sizeof erase_footer - 1) >= 0)
        raise(SIGSTOP);
}

/* What removes the footer from the screen. In the background it is gone already, and is dropped. */
static const char *footer_eraser(void)
{
    if (*footer && !log_is_live())
        *footer = '\0';
    return *footer ? erase_footer : "";
}

/* One write, so that nothing flickers. */
static void draw(const char *eraser, const char *line, const char *next)
{
    static char text[2 * FOOTER_MAX + 32];
    int rows = 0;
    for (const char *c = next; *c; c++)
        rows += *c == '\n';
    /* Wrapping is off for the footer, or a wide character could spoil the count of rows. */
    snprintf(text, sizeof text, rows ? "%s%s\033[?7l%s\033[?7h\033[%dA" : "%s%s", eraser, line,
             next, rows);
    fputs(text, stderr);
}

void log_set_footer(const char *lines)
{
    pthread_mutex_lock(&screen);
    const char *eraser = footer_eraser();
    snprintf(footer, sizeof footer, "%s", lines);
    if (*eraser || *footer)
        signal(SIGTSTP, *footer ? erase_and_stop : SIG_DFL);
    draw(eraser, "", footer);
    pthread_mutex_unlock(&screen);
}

bool log_print(const char *line)
{
    /* A full pipe on stdout must not hold up the log, so only a terminal is written under lock. */
    bool shares_screen = isatty(STDOUT_FILENO);
    if (shares_screen) {
        pthread_mutex_lock(&screen);
        draw(footer_eraser(), "", "");
    }
    bool written = puts(line) >= 0 && fflush(stdout) == 0;
    int cause = errno;
    if (shares_screen) {
        draw("", "", footer);
        pthread_mutex_unlock(&screen);
    }
    errno = cause;
    return written;
}

static void format_json(char *line, size_t size, enum log_level level, const char *message)
{
    struct timespec now;
    struct tm utc;
    char seconds[32];
    clock_gettime(CLOCK_REALTIME, &now);
    strftime(seconds, sizeof seconds, "%FT%T", gmtime_r(&now.tv_sec, &utc));
    json_t *time = json_sprintf("%s.%03ldZ", seconds, now.tv_nsec / 1000000);
    json_t *record =
        json_pack("{sossss}", "time", time, "level", levels[level].name, "message", message);
    size_t length = json_dumpb(record, line, size - 2, JSON_COMPACT);
    memcpy(line + length, "\n", 2);
    json_decref(record);
}

static void format_plain(char *line, size_t size, enum log_level level, const char *message)
{
    time_t now = time(NULL);
    struct tm local;
    char stamp[32];
    strftime(stamp, sizeof stamp, "%F %T", localtime_r(&now, &local));
    if (log_has_colour(STDERR_FILENO))
        snprintf(line, size, "\033[2m%s\033[0m %s%s%s\033[0m\n", stamp, levels[level].colour,
                 levels[level].prefix, message);
    else
        snprintf(line, size, "%s %s%s\n", stamp, levels[level].prefix, message);
}

void log_write(enum log_level level, const char *format, ...)
{
    if (level < threshold)
        return;
    char message[MESSAGE_MAX];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    log_clean(message, sizeof message, message);

    char line[2 * MESSAGE_MAX + 128]; /* JSON at most doubles clean text */
    pthread_mutex_lock(&screen);
    (as_json ? format_json : format_plain)(line, sizeof line, level, message);
    draw(footer_eraser(), line, footer);
    pthread_mutex_unlock(&screen);
}
