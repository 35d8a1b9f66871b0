/* A status report laid out for a terminal. */
#pragma once

#include "src/status/stats.h"

#include <stdio.h>

struct view_window {
    int columns, rows;
    bool has_colour;
};

/* Writes whole lines of UTF-8, narrower than the window and fewer than its rows. */
void view_write(FILE *out, const struct status_report *report, struct view_window window);
