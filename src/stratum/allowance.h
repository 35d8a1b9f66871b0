/* A token bucket: so many at once, and then so many a second. */
#pragma once

#include <math.h>
#include <stdbool.h>

/* Zeroed, it is full. */
struct allowance {
    double used;
    double since;
};

static inline bool allowance_take(struct allowance *allowance, double burst, double rate,
                                  double now)
{
    allowance->used = fmax(allowance->used - (now - allowance->since) * rate, 0);
    allowance->since = now;
    if (allowance->used + 1 > burst)
        return false;
    allowance->used++;
    return true;
}
