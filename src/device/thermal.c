#include "src/device/thermal.h"

#include "src/util/clock.h"
#include "src/util/log.h"
#include "src/util/thread.h"

#include <stdlib.h>

enum {
    INTERVAL = 1,   /* seconds */
    COOLING = 5,    /* degrees below the limit at which mining resumes */
    REMINDER = 600, /* seconds before a warning about the same card is given again */
};

struct thermal {
    struct device *device;
    unsigned limit;
    pthread_mutex_t lock;
    struct gpu_reading reading; /* under the lock */
};

/* A warning that is repeated only now and then. Returns whether it is to be shown. */
static bool is_due(double *quiet_until)
{
    if (clock_now() < *quiet_until)
        return false;
    *quiet_until = clock_now() + REMINDER;
    return true;
}

static void *run_thermal(void *argument)
{
    struct thermal *thermal = argument;
    struct device *device = thermal->device;
    const char *id = device->info.id;
    struct gpu_sensors *sensors = gpu_sensors_open(GPU_SYSFS_PCI, device->info.pci);
    double limit = thermal->limit;
    double heat_quiet_until = 0;
    double sensor_quiet_until = 0;
    bool is_news = false;
    bool had_temperature = true;
    do {
        struct gpu_reading reading = gpu_sensors_read(sensors, clock_now());
        pthread_mutex_lock(&thermal->lock);
        thermal->reading = reading;
        pthread_mutex_unlock(&thermal->lock);
        bool has_temperature = reading.celsius != 0;
        if (!has_temperature) {
            if (limit > 0 && had_temperature && is_due(&sensor_quiet_until))
                log_warn("%s reports no temperature, so %s", id,
                         device->is_too_hot ? "it stays paused (--max-temp)"
                                            : "--max-temp cannot protect it");
        } else if (limit > 0 && !device->is_too_hot && reading.celsius >= limit) {
            device->is_too_hot = true;
            is_news = is_due(&heat_quiet_until);
            log_write(is_news ? LOG_LEVEL_WARN : LOG_LEVEL_DEBUG,
                      "%s is too hot at %.0f C: paused until it is down to %.0f C (--max-temp)", id,
                      reading.celsius, limit - COOLING);
        } else if (device->is_too_hot && reading.celsius <= limit - COOLING) {
            device->is_too_hot = false;
            log_write(is_news ? LOG_LEVEL_INFO : LOG_LEVEL_DEBUG, "%s has cooled, and resumes", id);
        }
        had_temperature = has_temperature;
        clock_sleep(INTERVAL);
    } while (sensors);
    return NULL;
}

struct thermal *thermal_start(struct error *error, struct device *device, unsigned limit)
{
    struct thermal *thermal = malloc(sizeof *thermal);
    if (!thermal) {
        error_format(error, "out of memory");
        return NULL;
    }
    *thermal =
        (struct thermal){.device = device, .limit = limit, .lock = PTHREAD_MUTEX_INITIALIZER};
    if (thread_start(error, "thermal", run_thermal, thermal))
        return thermal;
    free(thermal);
    return NULL;
}

struct gpu_reading thermal_reading(struct thermal *thermal)
{
    if (!thermal)
        return (struct gpu_reading){0};
    pthread_mutex_lock(&thermal->lock);
    struct gpu_reading reading = thermal->reading;
    pthread_mutex_unlock(&thermal->lock);
    return reading;
}
