/* The way to stdout and stderr for the log and a run's results. After output_start() nothing here
 * blocks: text waits in memory for a thread that writes it. Any thread may call anything. */
#pragma once

#include "block/error.h"

#include <stddef.h>

/* How much text on stderr matters when its reader falls behind. */
enum output_rank {
    OUTPUT_ROUTINE, /* dropped while 1 MiB waits */
    OUTPUT_WARNING, /* dropped while 4 MiB wait */
    OUTPUT_VITAL,   /* never dropped */
};

/* Fills any of descriptors 0 to 2 that is closed, so that no file or socket gets its number. A
 * closed stdout goes on failing. Call it before anything is opened. */
void output_reserve_descriptors(void);

MUST_USE bool output_start(struct error *error);

/* Writes to stderr. False if the text was dropped. */
bool output_log(enum output_rank rank, const char *text);

/* Writes a line and its end to stdout, or fails with errno if stdout has failed. */
MUST_USE bool output_result(const char *line);

/* Whether stderr is a terminal that can be redrawn, with this process in its foreground. */
bool output_is_foreground(void);

/* Whether `stream` is a terminal that knows escape sequences. */
bool output_is_terminal(int stream);

/* Keeps a copy of `lines` below the log, in place of the last. Each line ends in a newline, and
 * all fit the window's height; escape sequences pass as they are. "" removes the footer. */
void output_set_footer(const char *lines);

/* What has yet to be written. */
struct output_backlog {
    size_t results;
    size_t vital;
    bool is_empty;
    double moved;     /* when a reader last took something, or text began to wait */
    int failure;      /* the errno with which stdout failed, or 0 */
    bool was_refused; /* output_result has returned that failure */
};

struct output_backlog output_backlog(void);

/* Waits until nothing is left to write, but no longer than until `deadline`. */
void output_wait(double deadline);
