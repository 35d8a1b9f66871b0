/* How long a node's trouble is borne, and how often it is mentioned. Plain data and pure functions.
 */
#pragma once

#include "src/node/session.h"
#include "src/util/exit_code.h"

enum {
    RETRY_GENERATE = 60
}; /* seconds that `generate` bears a failing node */

/* Starts zeroed. */
struct retry {
    unsigned failures; /* in a row */
    unsigned denials;  /* those at their end that refused the credentials */
    double since;      /* the first of them */
    bool has_answered; /* ever, as a node would */
    bool has_complained;
    struct complaint {
        enum trouble_kind kind;
        enum rpc_fault fault;
        int code;
        double until; /* no repeat before then */
    } complaints[8];
};

/* Counts a trouble, and says whether it deserves a line in the log. */
bool retry_note_trouble(struct retry *retry, const struct trouble *trouble, double now);

/* Counts a success, and says whether that deserves a line in the log. */
bool retry_note_success(struct retry *retry);

/* The code with which the trouble last noted should end the run, or EXIT_DONE to try again. Once a
 * run has started, `mine` bears anything. */
enum exit_code retry_judge(const struct retry *retry, const struct trouble *trouble,
                           bool is_generating, bool has_started, double now);
