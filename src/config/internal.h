/* What the files of src/config share. */
#pragma once

#include "block/chain.h"
#include "src/config/options.h"

/* values.c: the kinds of value that options take */

struct options_type {
    /* Stores the text's value in a member of struct options, or adds it to a list. The error says
     * what was expected, and leaves naming the option and quoting the text to the caller. */
    bool (*parse)(void *member, struct error *error, const char *text);
    void (*release)(void *member); /* frees what the member owns; or NULL */
    bool is_path;                  /* ~ and relative names are resolved before `parse` */
    bool is_list;                  /* the option may be repeated */
    bool is_literal;               /* any character may be meant, and the empty text unsets it */
};

extern const struct options_type options_flag, options_word, options_literal, options_path,
    options_password, options_cookie, options_url, options_chain, options_zmq, options_algorithm,
    options_pers, options_device_list, options_threads, options_celsius, options_size,
    options_geometry, options_bind, options_interval, options_time_limit, options_nonces,
    options_target, options_positive, options_amount, options_percent, options_tip_age,
    options_transaction, options_parent, options_unix_time, options_seed;

/* Reads plain decimal digits, such as generate's N. */
MUST_USE bool options_read_integer(uint64_t *value, struct error *error, const char *text,
                                   uint64_t least, uint64_t most);

/* Turns ASCII letters to lower case, in place. */
void options_lower(char *text);

/* table.c: the one definition of each command and option */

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
    bool is_single;       /* decides who is paid, so a later value may not replace an earlier */
    bool is_login;        /* the file's holds only for the file's own node or pool */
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
    const char *argument; /* "[URL]", or empty */
    const char *help;
};

/* Indexed by enum options_command. */
extern const struct options_command_row options_commands[OPTIONS_HELP];

/* options.c: the values that one source gives. A layer starts as all zeros. */

struct options_layer {
    struct options values;
    bool is_given[OPTIONS_ROWS_MAX]; /* by row of the table */
};

/* Parses the text as the row's value. A relative path is taken from `directory`, which may be
 * empty. The error begins with the option's name, and never holds a secret. */
MUST_USE bool options_layer_set(struct options_layer *layer, struct error *error,
                                const struct options_row *row, const char *text,
                                const char *directory);

/* argv.c. Reads the command and the options, and overwrites each secret in argv as it goes. It
 * stops at --help or --version. No error holds a password, even one given in the wrong way. */
MUST_USE bool options_read_argv(struct options_layer *layer, struct error *error, int argc,
                                char **argv);

/* file.c: the configuration file, as adit.conf(5) describes it. Errors give file and line. */

/* The user's own file if it exists, else the system's if that can be read. False if neither. */
MUST_USE bool options_find_file(char path[PATH_MAX]);

MUST_USE bool options_read_file(struct options_layer *layer, struct block_chains *chains,
                                struct error *error, const char *path);

/* combine.c. Fills the members that follow from others, and refuses options that do not go
 * together. Defaults are in the layer by then. */
MUST_USE bool options_combine(struct options_layer *layer, struct error *error);

/* habits.c. adit's way of doing what another miner or a node does by this option or key, which is
 * given without its dashes; or NULL. */
const char *options_advice(const char *name);
