/* The thread that mines on one device, for one proof of work, until it is dismissed or its device
 * fails. */
#pragma once

#include "src/status/stats.h"
#include "src/work/miner.h"

#include <stdatomic.h>

/* A device's place in the run, which outlasts its workers. */
struct seat {
    struct gpu_device device;
    atomic_uint_least64_t attempts, solutions, invalid;
    atomic_bool is_too_hot;
};

struct worker;

/* The share of the 32-bit nonce that a worker keeps to, where a job offers no extra nonce. */
struct worker_share {
    size_t index, count;
};

/* Returns NULL on failure. */
MUST_USE struct worker *worker_start(struct error *error, const struct miner *run,
                                     struct seat *seat, const struct block_pow *pow,
                                     struct worker_share share);

enum worker_health {
    WORKER_STARTING,
    WORKER_MINING,
    WORKER_IDLE,
    WORKER_FAILED, /* its thread has ended, or is stuck in the device */
    WORKER_ENDED,  /* it was asked to, and its device is closed */
};

/* Sets `error` for WORKER_FAILED. */
enum worker_health worker_check(struct worker *worker, struct error *error);

/* Asks the thread to close its device and end. */
void worker_dismiss(struct worker *worker);

/* Dismisses it and lets go of it, without waiting. Takes NULL. */
void worker_release(struct worker *worker);
