/* How long a node's trouble is borne, and how often it is mentioned. Plain data and pure functions.
 */
#pragma once

#include "src/exit_code.h"
#include "src/source.h"

enum {
    PATIENCE_GENERATE = 60
}; /* seconds that `generate` bears a failing node */

/* Starts zeroed. */
struct patience {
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
bool patience_note_trouble(struct patience *patience, const struct trouble *trouble, double now);

/* Counts a success, and says whether that deserves a line in the log. */
bool patience_note_success(struct patience *patience);

/* The code with which the trouble last noted should end the run, or EXIT_DONE to try again. Once a
 * run has started, `mine` bears anything. */
enum exit_code patience_judge(const struct patience *patience, const struct trouble *trouble,
                              bool is_generating, bool has_started, double now);
