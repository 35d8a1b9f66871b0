/* The values that one source gives: the command line, or the configuration file. */
#pragma once

#include "src/config/table.h"

/* Starts as all zeros, and owns its strings. */
struct options_layer {
    struct options values;
    bool is_given[OPTIONS_ROWS_MAX]; /* by row of the table */
};

/* Parses the text as the row's value. A relative path is taken from `directory`, which may be
 * empty. The error begins with the option's name, and never holds a password. */
MUST_USE bool options_layer_set(struct options_layer *layer, struct error *error,
                                const struct options_row *row, const char *text,
                                const char *directory);

bool options_layer_has(const struct options_layer *layer, const struct options_row *row);

/* Forgets the row's value. */
void options_layer_unset(struct options_layer *layer, const struct options_row *row);

/* Moves to `layer` each value that it lacks and `lower` has. */
void options_layer_inherit(struct options_layer *layer, struct options_layer *lower);

/* Forgets every value. */
void options_layer_clear(struct options_layer *layer);
