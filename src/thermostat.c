#include "src/thermostat.h"

#include "src/clock.h"
#include "src/log.h"
#include "src/thread.h"

#include <stdlib.h>

enum {
    INTERVAL = 1,   /* seconds */
    COOLING = 5,    /* degrees below the limit at which mining resumes */
    REMINDER = 600, /* seconds before a card that keeps overheating is mentioned again */
};

struct thermostat {
    struct seat *seat;
    unsigned limit;
    _Atomic double celsius, watts;
};

static void *run_thermostat(void *argument)
{
    struct thermostat *thermostat = argument;
    struct seat *seat = thermostat->seat;
    struct gpu_sensors *sensors = gpu_sensors_open(GPU_SYSFS_PCI, seat->device.pci);
    double limit = thermostat->limit ? thermostat->limit : HUGE_VAL;
    double quiet_until = 0;
    bool is_news = false;
    while (sensors) {
        struct gpu_reading reading = gpu_sensors_read(sensors);
        thermostat->celsius = reading.celsius;
        thermostat->watts = reading.watts;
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
    if (thermostat->limit)
        log_warn("%s reports no temperature, so --max-temp cannot protect it", seat->device.id);
    return NULL;
}

struct thermostat *thermostat_start(struct error *error, struct seat *seat, unsigned limit)
{
    struct thermostat *thermostat = malloc(sizeof *thermostat);
    if (!thermostat) {
        error_format(error, "out of memory");
        return NULL;
    }
    *thermostat = (struct thermostat){.seat = seat, .limit = limit};
    if (thread_start(error, "thermostat", run_thermostat, thermostat))
        return thermostat;
    free(thermostat);
    return NULL;
}

struct gpu_reading thermostat_reading(struct thermostat *thermostat)
{
    if (!thermostat)
        return (struct gpu_reading){0};
    return (struct gpu_reading){.celsius = thermostat->celsius, .watts = thermostat->watts};
}
