/* The thread that puts devices to work and watches over them. It restarts one that hangs, fails or
 * lies, retires one that keeps doing so, and ends the run when none is left. Any thread may call
 * it, and it lasts as long as the process. */
#pragma once

#include "gpu/gpu.h"
#include "gpu/sensors.h"
#include "src/miner.h"

enum device_state {
    DEVICE_STARTING,
    DEVICE_MINING,
    DEVICE_IDLE,
    DEVICE_TOO_HOT,
    DEVICE_RESTARTING,
    DEVICE_RETIRED,
    DEVICE_STATES,
};

/* Counts run from the start of the process and never fall. */
struct device_status {
    char id[16];
    char name[128];
    enum device_state state;
    uint64_t attempts;  /* hashes, or Equihash nonces */
    uint64_t solutions; /* Equihash only */
    uint64_t invalid;
    uint64_t restarts;
    double best_work; /* of its best verified result, in the units of block_target_work; or 0 */
    bool is_unused;   /* the present work is for other devices, so its state says nothing */
    struct gpu_reading reading;
};

struct supervisor;

/* No device is touched until there is a job, and none ever with --devices none. Returns NULL on
 * failure. */
MUST_USE struct supervisor *supervisor_start(struct error *error, struct miner *miner);

/* Returns the number of devices. Each keeps its place from one call to the next. */
size_t supervisor_describe(struct supervisor *supervisor,
                           struct device_status devices[GPU_DEVICES_MAX]);

/* After jobs_end: gives the threads up to `seconds` to judge their batches in flight. */
void supervisor_finish(struct supervisor *supervisor, double seconds);
