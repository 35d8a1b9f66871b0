/* The thread that mines on one device, for one proof of work, until it is dismissed or its device
 * fails. */
#pragma once

#include "gpu/gpu.h"
#include "src/work/jobs.h"

#include <stdatomic.h>

/* A device in the run. It outlasts its workers. */
struct device {
    struct gpu_device info;
    atomic_uint_least64_t attempts, solutions, invalid;
    _Atomic double best_work;
    atomic_bool is_too_hot;
};

struct worker;

/* Returns NULL on failure. */
MUST_USE struct worker *worker_start(struct error *error, struct miner *miner,
                                     struct device *device, const struct block_pow *pow);

enum worker_health {
    WORKER_STARTING,
    WORKER_MINING,
    WORKER_IDLE,
    WORKER_FAILED, /* its thread has ended, or is stuck in the device */
    WORKER_ENDED,  /* it was asked to, and its device is closed */
};

/* Sets `error` for WORKER_FAILED. Call it about ten times a second, from one thread at a time. */
enum worker_health worker_check(struct worker *worker, struct error *error);

/* Asks the thread to judge the batches in flight, close its device and end. */
void worker_dismiss(struct worker *worker);

/* Dismisses it and lets go of it, without waiting. Takes NULL. */
void worker_release(struct worker *worker);
