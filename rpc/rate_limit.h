/* How fast to call a server that has said to slow down. Pure: times are arguments, in seconds. */
#pragma once

#include <stdbool.h>

/* Zeroed, it holds no call back. */
struct rpc_rate_limit {
    double gap;    /* between calls: doubles when too short, up to 3 s; shrinks as calls pass */
    double pause;  /* after a refusal: doubles while they go on; 0 once a call has passed */
    double resume; /* when the pause ends */
    double next;   /* the first turn that is not taken */
};

/* When the next call may start. */
double rpc_rate_limit_next(const struct rpc_rate_limit *limit, double now);

/* Takes that turn. A call that finds `resume` ahead when its turn comes takes another. */
void rpc_rate_limit_take(struct rpc_rate_limit *limit, double now);

/* A call that started at `sent` was let through. */
void rpc_rate_limit_passed(struct rpc_rate_limit *limit, double sent);

/* It was refused: for its rate, or else because the server is busy. `retry_after` may be 0. */
void rpc_rate_limit_refused(struct rpc_rate_limit *limit, double sent, double now, bool is_for_rate,
                            double retry_after);
