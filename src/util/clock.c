#include "src/util/clock.h"

#include <time.h>

struct timespec clock_timespec(double seconds)
{
    double whole;
    double fraction = modf(seconds, &whole);
    return (struct timespec){.tv_sec = (time_t)whole, .tv_nsec = (long)(fraction * 1e9)};
}

double clock_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

void clock_sleep(double seconds)
{
    struct timespec span = clock_timespec(seconds);
    nanosleep(&span, NULL);
}

bool clock_wait(pthread_cond_t *condition, pthread_mutex_t *mutex, double deadline)
{
    if (isinf(deadline))
        return pthread_cond_wait(condition, mutex) == 0;
    struct timespec until = clock_timespec(deadline);
    return pthread_cond_clockwait(condition, mutex, CLOCK_MONOTONIC, &until) == 0;
}

double clock_backoff(unsigned failures)
{
    return fmin(0.025 * exp2(failures), 1);
}
