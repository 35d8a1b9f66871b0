#include "src/device/timing.h"

#include <math.h>

enum {
    START_LIMIT = 300, /* seconds to open a device, and to test it; a driver may compile kernels */
    HANG_LIMIT = 10,   /* seconds for a batch, plus HANG_FACTOR times the slowest so far */
    HANG_FACTOR = 10,
    LOW_PRIORITY_FACTOR = 10,
};

static const double GAP_MAX = 0.5;
static const double WORK_PERIOD = 0.03; /* short enough for a desktop to stay smooth */

bool hang_check_fails(struct hang_check *check, uint64_t step, double now)
{
    double gap = now - check->checked;
    check->checked = now;
    if (step != check->step) {
        if (check->step != STEP_OPEN)
            check->slowest = fmax(check->slowest, check->waited);
        check->step = step;
        check->waited = 0;
    } else if (gap <= GAP_MAX) {
        check->waited += gap;
    }
    double allowance = START_LIMIT;
    if (step > STEP_SELFTEST)
        allowance = fmin(allowance, HANG_FACTOR * check->slowest);
    return check->waited >
           HANG_LIMIT + allowance * (check->is_low_priority ? LOW_PRIORITY_FACTOR : 1);
}

bool duty_cycle_allows(struct duty_cycle *cycle, bool is_busy, double now)
{
    if (is_busy)
        return cycle->percent == 100 || now < cycle->began + WORK_PERIOD;
    cycle->began = now;
    return now >= cycle->rest_until;
}

void duty_cycle_rest(struct duty_cycle *cycle, double now)
{
    /* A period far longer than the last had a suspend in it. */
    double most = cycle->lasted > 0 ? 2 * cycle->lasted + GAP_MAX : HANG_LIMIT;
    cycle->lasted = fmin(now - cycle->began, most);
    cycle->rest_until = now + cycle->lasted * (100 - cycle->percent) / cycle->percent;
}
