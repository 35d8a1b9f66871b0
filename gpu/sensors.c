#include "gpu/sensors.h"

#include <dlfcn.h>
#include <glob.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    NVML_OK = 0,
    NVML_DIE_SENSOR = 0,
};

struct nvml {
    int (*start)(void);
    int (*stop)(void);
    int (*find)(const char *pci, void **card);
    int (*celsius)(void *card, int sensor, unsigned *value);
    int (*milliwatts)(void *card, unsigned *value);
    int (*millijoules)(void *card, unsigned long long *value);
};

struct gpu_sensors {
    struct nvml nvml;
    void *card;              /* NVML's handle, or NULL to use hwmon */
    char hwmon[PATH_MAX];    /* the card's folder */
    struct gpu_reading last; /* that had energy */
    double last_time;
};

static bool load_nvml(struct nvml *nvml)
{
    /* Never closed: the library keeps threads of its own. */
    void *library = dlopen("libnvidia-ml.so.1", RTLD_NOW);
    return library && (nvml->start = dlsym(library, "nvmlInit_v2")) &&
           (nvml->stop = dlsym(library, "nvmlShutdown")) &&
           (nvml->find = dlsym(library, "nvmlDeviceGetHandleByPciBusId_v2")) &&
           (nvml->celsius = dlsym(library, "nvmlDeviceGetTemperature")) &&
           (nvml->milliwatts = dlsym(library, "nvmlDeviceGetPowerUsage")) &&
           (nvml->millijoules = dlsym(library, "nvmlDeviceGetTotalEnergyConsumption"));
}

static bool open_nvml(struct gpu_sensors *sensors, const char *pci)
{
    if (!load_nvml(&sensors->nvml) || sensors->nvml.start() != NVML_OK)
        return false;
    if (sensors->nvml.find(pci, &sensors->card) == NVML_OK)
        return true;
    sensors->card = NULL;
    sensors->nvml.stop();
    return false;
}

static struct gpu_reading read_nvml(const struct nvml *nvml, void *card)
{
    struct gpu_reading reading = {0};
    unsigned value;
    unsigned long long counter;
    if (nvml->celsius(card, NVML_DIE_SENSOR, &value) == NVML_OK)
        reading.celsius = value;
    if (nvml->milliwatts(card, &value) == NVML_OK)
        reading.watts = value / 1e3;
    if (nvml->millijoules(card, &counter) == NVML_OK)
        reading.joules = (double)counter / 1e3;
    return reading;
}

/* The first path, in sorted order, that matches FOLDER/PATTERN. */
static bool first_match(char path[PATH_MAX], const char *folder, const char *pattern)
{
    glob_t matches;
    if (snprintf(path, PATH_MAX, "%s/%s", folder, pattern) >= PATH_MAX)
        return false;
    bool found = glob(path, GLOB_BRACE, NULL, &matches) == 0;
    if (found)
        snprintf(path, PATH_MAX, "%s", matches.gl_pathv[0]);
    globfree(&matches);
    return found;
}

static double read_number(const char *folder, const char *pattern)
{
    char path[PATH_MAX];
    char text[32];
    FILE *file = first_match(path, folder, pattern) ? fopen(path, "re") : NULL;
    if (!file)
        return 0;
    long long number = fgets(text, sizeof text, file) ? strtoll(text, NULL, 10) : 0;
    fclose(file);
    return (double)number;
}

/* Drivers number their sensors from 1 or 2; the first is the one for the chip as a whole. */
static struct gpu_reading read_hwmon(const char *folder)
{
    return (struct gpu_reading){
        .celsius = read_number(folder, "temp?_input") / 1e3,
        .watts = read_number(folder, "power1_{average,input}") / 1e6,
        .joules = read_number(folder, "energy1_input") / 1e6,
    };
}

struct gpu_sensors *gpu_sensors_open(const char *sysfs, const char *pci)
{
    struct gpu_sensors *sensors = *pci ? calloc(1, sizeof *sensors) : NULL;
    if (!sensors)
        return NULL;
    char pattern[64];
    snprintf(pattern, sizeof pattern, "%s/hwmon/hwmon*", pci);
    if (open_nvml(sensors, pci) || first_match(sensors->hwmon, sysfs, pattern))
        return sensors;
    free(sensors);
    return NULL;
}

/* amdgpu and Pascal have no energy counter, and Arc has no power reading. */
static void complete(struct gpu_sensors *sensors, struct gpu_reading *reading, double now)
{
    const struct gpu_reading *last = &sensors->last;
    double seconds = now - sensors->last_time;
    bool has_counter = last->joules > 0 && !last->is_summed;
    if (has_counter && reading->watts == 0 && reading->joules > last->joules && seconds > 0)
        reading->watts = (reading->joules - last->joules) / seconds;
    if (!has_counter && reading->joules == 0 && reading->watts > 0) {
        reading->is_summed = true;
        reading->joules = last->is_summed ? last->joules + reading->watts * seconds : 0;
    }
    if (reading->joules > 0 || reading->is_summed) {
        sensors->last = *reading;
        sensors->last_time = now;
    }
}

struct gpu_reading gpu_sensors_read(struct gpu_sensors *sensors, double now)
{
    if (!sensors)
        return (struct gpu_reading){0};
    struct gpu_reading reading =
        sensors->card ? read_nvml(&sensors->nvml, sensors->card) : read_hwmon(sensors->hwmon);
    complete(sensors, &reading, now);
    return reading;
}

void gpu_sensors_close(struct gpu_sensors *sensors)
{
    if (sensors && sensors->card)
        sensors->nvml.stop();
    free(sensors);
}
