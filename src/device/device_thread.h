/* The thread that mines on one device, for one proof of work, until it is dismissed or its device
 * fails. */
#pragma once

#include "gpu/gpu.h"
#include "src/work/jobs.h"

#include <stdatomic.h>

/* A device in the run. It outlasts its threads. */
struct device {
    struct gpu_device info;
    atomic_uint_least64_t attempts, solutions, invalid;
    _Atomic double best_work;
    atomic_bool is_too_hot;
};

struct device_thread;

/* Returns NULL on failure. */
MUST_USE struct device_thread *device_thread_start(struct error *error, struct miner *miner,
                                                   struct device *device,
                                                   const struct block_pow *pow);

enum device_thread_health {
    DEVICE_THREAD_STARTING,
    DEVICE_THREAD_MINING,
    DEVICE_THREAD_IDLE,
    DEVICE_THREAD_FAILED, /* its thread has ended, or is stuck in the device */
    DEVICE_THREAD_ENDED,  /* it was asked to, and its device is closed */
};

/* Sets `error` for DEVICE_THREAD_FAILED. Call it about ten times a second, from one thread at a
 * time. */
enum device_thread_health device_thread_check(struct device_thread *thread, struct error *error);

/* Asks the thread to judge the batches in flight, close its device and end. */
void device_thread_dismiss(struct device_thread *thread);

/* Dismisses it and lets go of it, without waiting. Takes NULL. */
void device_thread_release(struct device_thread *thread);
