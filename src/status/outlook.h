/* The end of `adit check`: what the user can expect, and whether they would be told. */
#pragma once

#include "block/job.h"
#include "src/config/options.h"

/* Takes a step, whether it passed, and what there is to say of it. */
typedef void outlook_reporter(void *context, const char *step, bool ok, const char *detail);

/* Reports the step "event" if there is an --on-event command, which it runs and waits for; and then
 * "odds", unless `job` is NULL. `rate` is the devices' results a second, and `watts` their power;
 * each is 0 if not known. */
void outlook_check(const struct options *options, const struct block_chain *chain,
                   const struct block_job *job, double rate, double watts, outlook_reporter *report,
                   void *context);
