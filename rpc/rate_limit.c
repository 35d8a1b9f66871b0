#include "rpc/rate_limit.h"

#include <math.h>

static const double GAP_FIRST = 0.125, GAP_MOST = 3, GAP_SHRINK = 0.995, GAP_LEAST = 0.01;
static const double PAUSE_FIRST = 0.25, PAUSE_MOST = 30;
static const double RETRY_AFTER_MOST = 600; /* so that a wrong date cannot stop a miner for good */

double rpc_rate_limit_next(const struct rpc_rate_limit *limit, double now)
{
    return fmax(now, fmax(limit->next, limit->resume));
}

void rpc_rate_limit_take(struct rpc_rate_limit *limit, double now)
{
    limit->next = rpc_rate_limit_next(limit, now) + limit->gap;
}

void rpc_rate_limit_passed(struct rpc_rate_limit *limit, double sent)
{
    if (sent >= limit->resume)
        limit->pause = 0;
    limit->gap = limit->gap > GAP_LEAST ? limit->gap * GAP_SHRINK : 0;
}

void rpc_rate_limit_refused(struct rpc_rate_limit *limit, double sent, double now, bool is_for_rate,
                            double retry_after)
{
    /* A call that went out before the pause had ended shows nothing new. Nor does a second refusal
     * in a row say that the gap is too short: the server still counts the calls before it. */
    if (sent >= limit->resume) {
        if (is_for_rate && limit->pause == 0)
            limit->gap = fmin(fmax(2 * limit->gap, GAP_FIRST), GAP_MOST);
        limit->pause = fmin(fmax(2 * limit->pause, PAUSE_FIRST), PAUSE_MOST);
    }
    double wait = retry_after > 0 ? fmin(retry_after, RETRY_AFTER_MOST) : limit->pause;
    limit->resume = fmax(limit->resume, now + wait);
}
