/* How long a failing node is tried again, and how often that is logged. Plain data and pure
 * functions. */
#pragma once

#include "src/node/upstream.h"
#include "src/util/exit_code.h"

/* Starts zeroed. */
struct retry {
    unsigned failures; /* in a row */
    unsigned denials;  /* those at their end that refused the credentials */
    double since;      /* the first of them */
    bool has_answered; /* ever, as a node would */
    bool has_logged;
    struct logged_error {
        enum node_error_kind kind;
        enum rpc_fault fault;
        int code;
        double until; /* no repeat before then */
    } logged_errors[8];
};

/* Counts an error, and says whether it deserves a line in the log. */
bool retry_note_error(struct retry *retry, const struct node_error *error, double now);

/* Counts a success, and says whether that deserves a line in the log. */
bool retry_note_success(struct retry *retry);

/* The code with which the error last noted should end the run, or EXIT_DONE to try again.
 * `give_up_after` is the seconds that a node may keep failing. With 0, nothing ends a run that has
 * started, and only what cannot pass unaided ends one that has not. */
enum exit_code retry_judge(const struct retry *retry, const struct node_error *error,
                           double give_up_after, bool has_started, double now);
