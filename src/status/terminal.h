/* Shows the status to whoever reads stderr. Both calls belong to one thread. */
#pragma once

#include "src/status/stats.h"

/* Call after each status_publish(). If log_is_live(), this redraws the view below the log; if not,
 * it logs a summary after 10 seconds and then once a minute. While the view is up, write to stdout
 * only through log_print(). */
void terminal_update(struct status_board *board);

/* Takes the view away, leaving only the log. Harmless if there is none. */
void terminal_close(void);
