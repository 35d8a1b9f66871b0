#include "src/stratum/shares.h"

#include <math.h>

void stratum_shares_count(struct stratum_shares *shares, const struct stratum_outcome *outcome)
{
    if (outcome->code == STRATUM_OK) {
        shares->accepted++;
        shares->work += outcome->difficulty * outcome->unit;
        shares->best = fmax(shares->best, outcome->reached);
    } else if (outcome->code == STRATUM_STALE) {
        shares->stale++;
    } else {
        shares->invalid++;
    }
}
