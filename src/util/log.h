/* The log, on stderr. Any thread may call anything here, and while adit mines nothing here blocks:
 * see output.h. Every message is one line, cleaned as log_clean() does, so text from nodes and
 * users may be passed as it came. */
#pragma once

#include "block/error.h"

#include <jansson.h>
#include <stddef.h>

enum {
    LOG_MESSAGE_MAX = 4096
};

enum log_level {
    LOG_LEVEL_DEBUG,  /* -D */
    LOG_LEVEL_INFO,   /* the default */
    LOG_LEVEL_NOTICE, /* -q: good news that must not be missed */
    LOG_LEVEL_WARN,
    LOG_LEVEL_ERROR,
};

/* Drops messages below `level`, and writes JSON lines if `json`. Until this is called the log is
 * plain, at LOG_LEVEL_INFO. Plain lines are coloured on a terminal unless NO_COLOR is set. */
void log_setup(enum log_level level, bool json);

/* The format has no newline at its end. A message is cut at 4 KiB. Notices and errors are never
 * dropped; other lines are, past a bound, while nobody reads them. */
PRINTF_LIKE(2) void log_write(enum log_level level, const char *format, ...);

#define log_debug(...) log_write(LOG_LEVEL_DEBUG, __VA_ARGS__)
#define log_info(...) log_write(LOG_LEVEL_INFO, __VA_ARGS__)
#define log_warn(...) log_write(LOG_LEVEL_WARN, __VA_ARGS__)
#define log_error(...) log_write(LOG_LEVEL_ERROR, __VA_ARGS__)

/* Copies `text` as valid UTF-8 that cannot steer a terminal: tabs and line ends become spaces, and
 * other controls, direction marks and invalid bytes become '?'. It is cut between characters to fit
 * `size` (at least 1). `out` may be `text`. Returns `out`. */
char *log_clean(char *out, size_t size, const char *text);

/* For event.h. `message` is clean, and `members` is an object or NULL. The first logs a line, and
 * the second returns that of the --json log, to free(), or NULL if memory is short. */
void log_event(enum log_level level, const json_t *members, const char *message);
char *log_record(enum log_level level, const json_t *members, const char *message);

/* The present, as the --json log writes it. */
json_t *log_time(void);

/* Writes a whole block as a line of JSON, whatever the threshold: the last resort for one that is
 * neither submitted nor in the journal. */
void log_block_hex(const char *hex);

/* Rings the bell, if stderr is a terminal and the log is plain. */
void log_ring_bell(void);

/* Says how many lines were dropped, if any were since this was last said. */
void log_report_drops(void);

/* Prints a line on stdout, such as a block id, keeping the footer intact when both streams are one
 * terminal. It may only be queued; shutdown_exit() sees that it arrives. False, with errno, if
 * stdout has failed. */
MUST_USE bool log_print(const char *line);

/* Whether a person is watching: stderr is a capable terminal with this process in its foreground,
 * and neither --json nor -q was given. */
bool log_is_live(void);

/* Whether `stream`, stdout or stderr, is a capable terminal and NO_COLOR is not set. */
bool log_has_colour(int stream);
