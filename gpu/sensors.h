/* A card's temperature and power, from NVML (opened at run time) or else the kernel's hwmon. */
#pragma once

#include <stdbool.h>

/* Zero stands for "not measured". Where a card measures only power or only energy, the other is
 * worked out from successive readings. */
struct gpu_reading {
    double celsius;
    double watts;
    double joules;  /* a counter with an arbitrary start: subtract two readings */
    bool is_summed; /* `joules` adds up readings of power from 0, so take one every second or so */
};

/* One thread at a time may use it. */
struct gpu_sensors;

#define GPU_SYSFS_PCI "/sys/bus/pci/devices"

/* `pci` is as in struct gpu_device; `sysfs` is GPU_SYSFS_PCI except in tests. Returns NULL if there
 * are no sensors, as for an empty `pci`. The other calls take that NULL. */
struct gpu_sensors *gpu_sensors_open(const char *sysfs, const char *pci);

/* Asks the driver, which usually takes milliseconds but may block on a hung card. `now` is in
 * seconds, on a monotonic clock. */
struct gpu_reading gpu_sensors_read(struct gpu_sensors *sensors, double now);

void gpu_sensors_close(struct gpu_sensors *sensors);
