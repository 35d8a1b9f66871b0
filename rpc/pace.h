/* How fast to call a server that has said to slow down. Pure: times are arguments, in seconds. */
#pragma once

#include <stdbool.h>

/* Zeroed, it holds no call back. */
struct rpc_pace {
    double
        gap; /* between calls: doubles when too short, up to 3, and shrinks as calls pass */
    double pause;  /* after a refusal: doubles while they go on; 0 once a call has passed */
    double resume; /* when the pause ends */
    double next;   /* the first turn that is not taken */
};

/* When the next call may start. */
double rpc_pace_next(const struct rpc_pace *pace, double now);

/* Takes that turn. A call that finds `resume` ahead when its turn comes takes another. */
void rpc_pace_take(struct rpc_pace *pace, double now);

/* A call that started at `sent` was let through. */
void rpc_pace_passed(struct rpc_pace *pace, double sent);

/* It was refused: for its rate, or else because the server is busy. `retry_after` may be 0. */
void rpc_pace_refused(struct rpc_pace *pace, double sent, double now, bool is_for_rate,
                      double retry_after);
