#include "rpc/pace.h"

#include <math.h>

static const double GAP_FIRST = 0.125, GAP_MOST = 3, GAP_SHRINK = 0.995, GAP_LEAST = 0.01;
static const double PAUSE_FIRST = 0.25, PAUSE_MOST = 30;
static const double RETRY_AFTER_MOST = 600; /* so that a wrong date cannot stop a miner for good */

double rpc_pace_next(const struct rpc_pace *pace, double now)
{
    return fmax(now, fmax(pace->next, pace->resume));
}

void rpc_pace_take(struct rpc_pace *pace, double now)
{
    pace->next = rpc_pace_next(pace, now) + pace->gap;
}

void rpc_pace_passed(struct rpc_pace *pace, double sent)
{
    if (sent >= pace->resume)
        pace->pause = 0;
    pace->gap = pace->gap > GAP_LEAST ? pace->gap * GAP_SHRINK : 0;
}

void rpc_pace_refused(struct rpc_pace *pace, double sent, double now, bool is_for_rate,
                      double retry_after)
{
    /* A call that went out before the pause had ended shows nothing new. Nor does a second refusal
     * in a row say that the gap is too short: the server still counts the calls before it. */
    if (sent >= pace->resume) {
        if (is_for_rate && pace->pause == 0)
            pace->gap = fmin(fmax(2 * pace->gap, GAP_FIRST), GAP_MOST);
        pace->pause = fmin(fmax(2 * pace->pause, PAUSE_FIRST), PAUSE_MOST);
    }
    double wait = retry_after > 0 ? fmin(retry_after, RETRY_AFTER_MOST) : pace->pause;
    pace->resume = fmax(pace->resume, now + wait);
}
