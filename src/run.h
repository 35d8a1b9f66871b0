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
