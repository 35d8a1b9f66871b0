/* The kinds of value that options take. */
#pragma once

#include "block/error.h"

#include <stdint.h>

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
