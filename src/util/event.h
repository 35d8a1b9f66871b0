/* Events: what a user may want to be told of. Each is a line of the --json log, and that line is
 * given to the --on-event command. Any thread may emit one, and no command delays it. */
#pragma once

#include "src/util/log.h"

/* Has `command` run for each event from now on. */
MUST_USE bool event_start(struct error *error, const char *command);

/* Logs the message at `level`; the --json log has it whatever the threshold. `members` is an object
 * with "event", which this releases. It may be NULL if memory ran out. */
PRINTF_LIKE(3) void event_emit(enum log_level level, json_t *members, const char *format, ...);

/* Starts the command for the events that still wait. Commands that are running go on. */
void event_finish(void);

/* Runs the command for the event "test", and waits for it. Fails unless it succeeds. */
MUST_USE bool event_test(struct error *error, const char *command);
