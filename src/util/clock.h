/* Monotonic time in seconds. The wall clock decides nothing: a block's time is its template's. */
#pragma once

#include <math.h>
#include <pthread.h>
#include <stdbool.h>

#define CLOCK_NEVER ((double)INFINITY)

double clock_now(void);

struct timespec clock_timespec(double seconds);

void clock_sleep(double seconds);

/* pthread_cond_wait, for no longer than until `deadline`. False once that has passed. */
bool clock_wait(pthread_cond_t *condition, pthread_mutex_t *mutex, double deadline);

/* How long to wait after this many failures in a row: 50 ms, doubling up to a second. */
double clock_backoff(unsigned failures);
