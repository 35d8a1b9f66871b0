/* The thread that reads one card's sensors, and pauses the card while it is too hot. A
 * card whose temperature cannot be read stays as it was. It is a thread
 * because a driver may block on a hung card. It lasts as long as the process. */
#pragma once

#include "gpu/sensors.h"
#include "src/device/device_thread.h"

struct thermal;

/* `limit` is in degrees Celsius, 0 for none. Returns NULL on failure. */
MUST_USE struct thermal *thermal_start(struct error *error, struct device *device, unsigned limit);

/* The last reading. Takes NULL. */
struct gpu_reading thermal_reading(struct thermal *thermal);
