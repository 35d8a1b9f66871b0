/* The object of /status laid out for a terminal, whether it is this process's or another's. */
#pragma once

#include <jansson.h>
#include <stdbool.h>

struct view_window {
    int columns, rows;
    bool has_colour;
    const char *keys; /* a hint at them, or NULL */
};

/* Whole lines of UTF-8, narrower than the window and fewer than its rows, and the first of them
 * empty. Nothing in `status` is trusted. The caller frees the result, which is NULL if memory is
 * short. One thread may call it. */
char *view_format(const json_t *status, struct view_window window);
