/* Counting shares, the same for a worker and for a pool. */
#pragma once

#include "rpc/stratum/dialect.h"
#include "src/stratum/status.h"

struct stratum_outcome {
    enum stratum_code code;
    double unit;       /* the algorithm's stratum_unit() */
    double difficulty; /* that the share had to meet */
    double reached;    /* the highest that it would have met */
};

void stratum_shares_count(struct stratum_shares *shares, const struct stratum_outcome *outcome);
