/* What the threads of one mining run share. The members are set before any thread that uses them
 * starts, and each guards itself. */
#pragma once

#include "src/node/endpoints.h"
#include "src/util/shutdown.h"
#include "src/work/jobs.h"

struct miner {
    const struct options *options;
    struct locate_nodes nodes;
    struct shutdown *shutdown;
    struct dispatch *dispatch;
    struct failover *failover;
    struct queue *queue;
};

/* Stops the search at once, and has the main thread end the run. */
static inline void miner_end(const struct miner *run, enum exit_code code)
{
    dispatch_close(run->dispatch);
    shutdown_request(run->shutdown, code);
}
