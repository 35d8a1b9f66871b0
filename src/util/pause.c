#include "src/util/pause.h"

#include "src/util/log.h"

#include <stdatomic.h>

static atomic_bool is_set;

void pause_set(bool is_paused)
{
    if (atomic_exchange(&is_set, is_paused) != is_paused)
        log_info(is_paused ? "pausing the devices, until the key p or SIGUSR2"
                           : "resuming the devices");
}

bool pause_is_set(void)
{
    return is_set;
}
