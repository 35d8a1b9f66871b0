/* Whether a node's clock runs or stands still, as under setmocktime. No call tells, so it is
 * watched. Plain data and pure functions. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Starts zeroed. Readings are whole seconds from any origin; other times are clock_now()'s. */
struct node_clock {
    bool has_reading;
    int64_t first, last;
    double changed; /* when the reading that was last news came */
    double asked;   /* when the last reading was asked for */
};

static inline void node_clock_note(struct node_clock *clock, int64_t reading, double asked,
                                   double now)
{
    if (!clock->has_reading)
        clock->first = reading;
    if (!clock->has_reading || reading != clock->last)
        clock->changed = now;
    clock->has_reading = true;
    clock->last = reading;
    clock->asked = asked;
}

/* Whether the reading has stayed the same for over a second. */
static inline bool node_clock_stands(const struct node_clock *clock)
{
    return clock->asked > clock->changed + 1.05;
}
