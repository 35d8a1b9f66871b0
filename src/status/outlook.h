/* The end of `adit check`: what the user can expect, and whether they would be told. */
#pragma once

#include "block/job.h"
#include "src/config/options.h"

/* Takes a step, whether it passed, and what there is to say of it. */
typedef void outlook_reporter(void *context, const char *step, bool ok, const char *detail);

/* What the check has learnt. A number is 0 if it is not known. */
struct outlook {
    const struct block_job *job; /* or NULL */
    struct block_chain chain;
    double unit_work;   /* of a block at the node's difficulty 1 */
    double rate, watts; /* of the devices */
};

/* Reports the step "event" if there is an --on-event command, which it runs and waits for; and then
 * "odds", if `has_odds` and there is a job. */
void outlook_check(const struct outlook *outlook, const struct options *options, bool has_odds,
                   outlook_reporter *report, void *context);
