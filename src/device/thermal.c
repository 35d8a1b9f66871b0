#include "src/device/thermal.h"

#include "src/util/clock.h"
#include "src/util/log.h"
#include "src/util/thread.h"

#include <stdlib.h>

enum {
    INTERVAL = 1,   /* seconds */
    COOLING = 5,    /* degrees below the limit at which mining resumes */
    REMINDER = 600, /* seconds before a card that keeps overheating is mentioned again */
};

struct thermal {
    struct seat *seat;
    unsigned limit;
    _Atomic double celsius, watts;
};

static void *run_thermal(void *argument)
{
    struct thermal *thermal = argument;
    struct seat *seat = thermal->seat;
    struct gpu_sensors *sensors = gpu_sensors_open(GPU_SYSFS_PCI, seat->device.pci);
    double limit = thermal->limit ? thermal->limit : HUGE_VAL;
    double quiet_until = 0;
    bool is_news = false;
    while (sensors) {
        struct gpu_reading reading = gpu_sensors_read(sensors);
        thermal->celsius = reading.celsius;
        thermal->watts = reading.watts;
        if (!seat->is_too_hot && reading.celsius >= limit) {
            seat->is_too_hot = true;
            is_news = clock_now() >= quiet_until;
            quiet_until = is_news ? clock_now() + REMINDER : quiet_until;
            log_write(is_news ? LOG_LEVEL_WARN : LOG_LEVEL_DEBUG,
                      "%s is too hot at %.0f C: paused until it is down to %.0f C (--max-temp)",
                      seat->device.id, reading.celsius, limit - COOLING);
        } else if (seat->is_too_hot && reading.celsius <= limit - COOLING) {
            seat->is_too_hot = false;
            log_write(is_news ? LOG_LEVEL_INFO : LOG_LEVEL_DEBUG, "%s has cooled, and resumes",
                      seat->device.id);
        }
        clock_sleep(INTERVAL);
    }
    if (thermal->limit)
        log_warn("%s reports no temperature, so --max-temp cannot protect it", seat->device.id);
    return NULL;
}

struct thermal *thermal_start(struct error *error, struct seat *seat, unsigned limit)
{
    struct thermal *thermal = malloc(sizeof *thermal);
    if (!thermal) {
        error_format(error, "out of memory");
        return NULL;
    }
    *thermal = (struct thermal){.seat = seat, .limit = limit};
    if (thread_start(error, "thermal", run_thermal, thermal))
        return thermal;
    free(thermal);
    return NULL;
}

struct gpu_reading thermal_reading(struct thermal *thermal)
{
    if (!thermal)
        return (struct gpu_reading){0};
    return (struct gpu_reading){.celsius = thermal->celsius, .watts = thermal->watts};
}
