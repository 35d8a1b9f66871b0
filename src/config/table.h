/* The one definition of each command and option, for the command line, the configuration file and
 * the help text. */
#pragma once

#include "src/config/options.h"
#include "src/config/values.h"

enum {
    OPTIONS_ROWS_MAX = 64
};

struct options_row {
    const char *name;                /* the long option, and the key in a file */
    const char *argument;            /* as the help text names it; NULL for a switch */
    const struct options_type *type; /* NULL for --help and --version, which store nothing */
    size_t offset, size;             /* of the member of struct options */
    const char *help;
    const char *fallback; /* the default, as a user would write it; or NULL */
    const char *heading;  /* starts a group in the help text */
    char letter;          /* the short option, or 0 */
    bool is_secret;       /* may hold a password: never quoted, and overwritten in argv */
    bool is_not_in_file;
    bool is_for_nodes;         /* means nothing with a pool */
    unsigned commands;         /* 1 << each command that takes the option; 0 if all do */
    enum options_command does; /* for a row without a type: the command that it stands for */
};

extern const struct options_row options_rows[];
extern const size_t options_row_count;

/* The row with exactly this name, or NULL. */
const struct options_row *options_row_find(const char *name);

bool options_row_is_taken_by(const struct options_row *row, enum options_command command);

struct options_command_row {
    const char *name;
    const char *argument; /* "N", or empty */
    const char *help;
};

/* Indexed by enum options_command. */
extern const struct options_command_row options_commands[OPTIONS_HELP];
