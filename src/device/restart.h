/* `mine` runs itself again, in the same process id, to get back a card that only a new process can
 * use. The supervisor asks, the main thread ends the run once no block is pending, and main()
 * executes. */
#pragma once

#include "src/config/options.h"
#include "src/util/exit_code.h"

/* Keeps a copy of the arguments. Call it before options_parse() wipes their secrets. */
void restart_prepare(int argc, char **argv);

/* What is left of --time-limit, which counts from the first start. 0 stays 0. */
double restart_time_limit(double limit);

/* Nothing comes of it for a command other than `mine`, or if the configuration cannot be read a
 * second time. After three restarts, each further one needs an hour's run before it. */
void restart_ask(const struct options *options, const char *reason);

bool restart_is_asked(void);

/* Whether a run that has ended with this code is to start again. */
bool restart_is_due(enum exit_code code);

/* Returns only on failure. */
void restart_execute(void);
