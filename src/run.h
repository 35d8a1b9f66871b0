/* What the threads of one mining run share. The members are set before any thread that uses them
 * starts, and each guards itself. */
#pragma once

#include "src/dispatch.h"
#include "src/halt.h"
#include "src/locate.h"

struct run {
    const struct options *options;
    struct locate_nodes nodes;
    struct halt *halt;
    struct dispatch *dispatch;
    struct roster *roster;
    struct ledger *ledger;
};

/* Stops the search at once, and has the main thread end the run. */
static inline void run_end(const struct run *run, enum exit_code code)
{
    dispatch_close(run->dispatch);
    halt_request(run->halt, code);
}
