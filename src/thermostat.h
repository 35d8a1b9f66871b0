/* The thread that reads one card's sensors, and pauses the card while it is too hot. It is a thread
 * because a driver may block on a hung card. It lasts as long as the process. */
#pragma once

#include "src/worker.h"

struct thermostat;

/* `limit` is in degrees Celsius, 0 for none. Returns NULL on failure. */
MUST_USE struct thermostat *thermostat_start(struct error *error, struct seat *seat,
                                             unsigned limit);

/* The last reading. Takes NULL. */
struct gpu_reading thermostat_reading(struct thermostat *thermostat);
