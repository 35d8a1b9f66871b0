/* Shows the status to whoever reads stderr. The calls belong to one thread. */
#pragma once

#include "src/status/stats.h"

/* If log_is_live(), this redraws the view below the log; if not, it logs a summary after 10 seconds
 * and then once a minute. While the view is up, write to stdout only through log_print(). `keys` is
 * as for view.h. */
void terminal_update(const struct status_report *report, const char *keys);

/* Draws the view of any /status object. */
void terminal_show(const json_t *status, const char *keys);

/* Takes the view away, leaving only the log. Harmless if there is none. */
void terminal_close(void);
