/* A device thread's rules about time, as pure functions of it. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* A device thread counts the steps that it begins: these two, and then a batch or a short wait
 * each. */
enum {
    STEP_OPEN,
    STEP_SELFTEST,
};

/* It starts as zeros but for the first member. */
struct hang_check {
    bool is_low_priority; /* other programs may slow the device many times over */
    uint64_t step;
    double checked, waited, slowest;
};

/* Whether the thread has been at `step` for too long. Call it about ten times a second: a longer
 * gap means that the whole process was suspended, and does not count. */
bool hang_check_fails(struct hang_check *check, uint64_t step, double now);

/* --intensity: a device works for a moment, finishes its batches, and rests in proportion. It
 * starts as zeros but for the first member. */
struct duty_cycle {
    unsigned percent;
    double began, lasted; /* the last period of work */
    double rest_until;
};

/* Whether the device may be given more. It is busy if it has batches in flight. */
bool duty_cycle_allows(struct duty_cycle *cycle, bool is_busy, double now);

/* The last batch in flight is done. */
void duty_cycle_rest(struct duty_cycle *cycle, double now);
