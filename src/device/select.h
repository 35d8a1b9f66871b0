/* Which devices do the searching. */
#pragma once

#include "gpu/gpu.h"
#include "src/config/options.h"
#include "src/work/job.h"

struct devices {
    struct gpu_device items[GPU_DEVICES_MAX];
    size_t count;
};

/* Those of --devices, or else the default ones. The CPU stands in, with a line in the log, if none
 * of them can search for the algorithm. Fails if a device that was named does not exist. Unless
 * only the CPU was named, this starts the drivers. */
MUST_USE bool devices_choose(struct devices *chosen, struct error *error,
                             const struct options *options,
                             const struct block_algorithm *algorithm);

/* Whether the job is left to the CPU alone: no device was named, and one core is done with it
 * sooner than a GPU's driver has started. */
bool devices_is_easy(const struct options *options, const struct job *job);
