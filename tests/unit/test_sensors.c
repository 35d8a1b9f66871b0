#include "gpu/sensors.h"
#include "tests/unit/support.h"

#include <ftw.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

/* No real card has this address, so NVML passes it on to hwmon even where there is a driver. */
static const char card[] = "7fff:fe:1f.7";
static char sysfs[32];

static void write_sensor(const char *name, const char *value)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s/hwmon/hwmon3/%s", sysfs, card, name);
    for (char *slash = path + strlen(sysfs); (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        mkdir(path, 0700);
        *slash = '/';
    }
    FILE *file = fopen(path, "w");
    assert_non_null(file);
    fputs(value, file);
    fclose(file);
}

/* Readings are two seconds apart. */
static void assert_reading(struct gpu_sensors *sensors, double celsius, double watts, double joules)
{
    static double now = 1000;
    struct gpu_reading reading = gpu_sensors_read(sensors, now += 2);
    assert_float_equal(reading.celsius, celsius, 1e-6);
    assert_float_equal(reading.watts, watts, 1e-6);
    assert_float_equal(reading.joules, joules, 1e-6);
}

static void an_amd_card_gives_temperature_and_power(void **state)
{
    write_sensor("temp1_input", "61500\n");
    write_sensor("temp2_input", "80000\n");
    write_sensor("power1_average", "212000000\n");
    struct gpu_sensors *sensors = gpu_sensors_open(sysfs, card);
    assert_reading(sensors, 61.5, 212, 0);
    write_sensor("temp1_input", "70000\n");
    write_sensor("power1_average", "");
    assert_reading(sensors, 70, 0, 0);
    gpu_sensors_close(sensors);
}

static void other_drivers_name_their_sensors_otherwise(void **state)
{
    write_sensor("temp2_input", "55000\n");
    write_sensor("power1_input", "90500000\n");
    write_sensor("energy1_input", "123456000000\n");
    struct gpu_sensors *sensors = gpu_sensors_open(sysfs, card);
    assert_reading(sensors, 55, 90.5, 123456);
    gpu_sensors_close(sensors);
}

static void energy_is_summed_where_there_is_only_power(void **state)
{
    write_sensor("power1_average", "100000000\n");
    struct gpu_sensors *sensors = gpu_sensors_open(sysfs, card);
    assert_reading(sensors, 0, 100, 0);
    assert_reading(sensors, 0, 100, 200);
    write_sensor("power1_average", "");
    assert_reading(sensors, 0, 0, 0);
    write_sensor("power1_average", "150000000\n");
    assert_reading(sensors, 0, 150, 800);
    gpu_sensors_close(sensors);
}

static void power_is_derived_where_there_is_only_energy(void **state)
{
    write_sensor("energy1_input", "5000000000\n");
    struct gpu_sensors *sensors = gpu_sensors_open(sysfs, card);
    assert_reading(sensors, 0, 0, 5000);
    write_sensor("energy1_input", "5380000000\n");
    assert_reading(sensors, 0, 190, 5380);
    write_sensor("energy1_input", "7000000\n"); /* the driver was loaded again */
    assert_reading(sensors, 0, 0, 7);
    gpu_sensors_close(sensors);
}

static void a_device_without_sensors_reads_as_zero(void **state)
{
    write_sensor("temp1_input", "61500\n");
    assert_null(gpu_sensors_open(sysfs, ""));
    assert_null(gpu_sensors_open(sysfs, "7fff:fd:1f.7"));
    assert_reading(NULL, 0, 0, 0);
    gpu_sensors_close(NULL);
}

static int set_up(void **state)
{
    strcpy(sysfs, "/tmp/adit-sensors-XXXXXX");
    return mkdtemp(sysfs) ? 0 : -1;
}

static int remove_entry(const char *path, const struct stat *facts, int kind, struct FTW *place)
{
    return remove(path);
}

static int tear_down(void **state)
{
    return nftw(sysfs, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

#define sysfs_test(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        sysfs_test(an_amd_card_gives_temperature_and_power),
        sysfs_test(other_drivers_name_their_sensors_otherwise),
        sysfs_test(energy_is_summed_where_there_is_only_power),
        sysfs_test(power_is_derived_where_there_is_only_energy),
        sysfs_test(a_device_without_sensors_reads_as_zero),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
