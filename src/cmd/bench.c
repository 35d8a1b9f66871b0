#include "gpu/sensors.h"
#include "src/cmd/cmd.h"
#include "src/device/select.h"
#include "src/device/selftest.h"
#include "src/util/clock.h"
#include "src/util/format.h"
#include "src/util/log.h"
#include "src/util/print.h"

#include <sodium.h>

/* Without --algo: what main networks are mined with. */
static const char *const usual[] = {"myr-gr", "equihash144_5", "equihash192_7", "equihash200_9"};

struct measurement {
    double seconds;
    double attempts;
    double valid;
    uint64_t invalid;
    uint64_t memory_bytes;
    double joules; /* 0 if the device has no meter */
};

static bool count_haul(struct hunt *hunt, struct measurement *result, struct error *error)
{
    struct haul haul;
    if (!hunt_collect(hunt, &haul, error))
        return false;
    result->attempts += haul.batch->count;
    size_t invalid = hunt_count_invalid(hunt, error, &haul);
    if (invalid > 0 && result->invalid == 0)
        log_warn("invalid result: %s", error->text);
    result->invalid += invalid;
    result->valid += (double)(haul.finds.count - invalid);
    return hunt_check_yield(hunt, error, &haul);
}

/* Every batch has a random header of its own, and counts once it is verified. */
static bool time_search(struct hunt *hunt, struct measurement *result, struct error *error,
                        double seconds)
{
    double start = clock_now();
    for (bool has_time = true; has_time || hunt_in_flight(hunt);) {
        if (has_time && hunt_has_room(hunt)) {
            uint8_t input[BLOCK_INPUT_MAX];
            randombytes_buf(input, sizeof input);
            struct block_target target = hunt_probe_target(hunt);
            if (!hunt_submit(hunt, error, input, 0, UINT32_MAX, &target))
                return false;
        } else if (!count_haul(hunt, result, error)) {
            return false;
        }
        has_time = clock_now() < start + seconds;
    }
    result->seconds = clock_now() - start;
    return true;
}

static bool measure(struct measurement *result, struct error *error, const struct options *options,
                    const struct gpu_device *device, const struct block_pow *pow)
{
    struct hunt hunt;
    if (!hunt_open(&hunt, error, device, pow, options))
        return false;
    *result = (struct measurement){.memory_bytes = gpu_shape(hunt.search).memory_bytes};
    struct gpu_sensors *sensors = gpu_sensors_open(GPU_SYSFS_PCI, device->pci);
    bool ok = selftest_run(&hunt, error);
    struct gpu_reading before = gpu_sensors_read(sensors);
    ok = ok && time_search(&hunt, result, error, options->seconds);
    result->joules = gpu_sensors_read(sensors).joules - before.joules;
    gpu_sensors_close(sensors);
    hunt_close(&hunt);
    return ok;
}

static void report(json_t *list, const struct measurement *result, const struct gpu_device *device,
                   const struct block_algorithm *algorithm)
{
    bool is_equihash = algorithm->family == BLOCK_EQUIHASH;
    double rate = result->attempts / result->seconds;
    double valid_rate = result->valid / result->seconds;
    double results = is_equihash ? result->valid : result->attempts;
    bool has_energy = result->joules > 0 && results > 0;
    if (list) {
        json_array_append_new(
            list,
            json_pack("{s:s, s:s, s:o, s:f, s:f, s:f, s:I, s:I, s:o, s:o}", "algorithm",
                      algorithm->name, "device", device->id, "name", print_text(device->name),
                      "seconds", result->seconds, "attempts_per_second", rate,
                      "solutions_per_second", valid_rate, "invalid", (json_int_t)result->invalid,
                      "memory_bytes", (json_int_t)result->memory_bytes, "watts",
                      has_energy ? json_real(result->joules / result->seconds) : json_null(),
                      "joules_per_result",
                      has_energy ? json_real(result->joules / results) : json_null()));
        return;
    }
    char solutions[48] = "";
    char energy[64] = "";
    if (is_equihash)
        snprintf(solutions, sizeof solutions, "%s, ", format_si(valid_rate, "Sol/s").text);
    if (has_energy)
        snprintf(energy, sizeof energy, ", %.0f W, %.3g J a %s", result->joules / result->seconds,
                 result->joules / results, is_equihash ? "solution" : "hash");
    print_line("%-14s %-9s %s, %s%llu invalid, %.0f MiB%s", algorithm->name, device->id,
               format_si(rate, is_equihash ? "nonces/s" : "H/s").text, solutions,
               (unsigned long long)result->invalid, ceil((double)result->memory_bytes / (1 << 20)),
               energy);
}

/* One device after another, so that two APIs on one card do not share it. */
static bool bench_algorithm(json_t *list, const struct options *options,
                            const struct block_pow *pow)
{
    struct error error;
    struct devices devices;
    if (!devices_choose(&devices, &error, options, pow->algorithm)) {
        log_error("%s", error.text);
        return false;
    }
    bool ok = true;
    for (size_t i = 0; i < devices.count; i++) {
        const struct gpu_device *device = &devices.items[i];
        struct measurement result;
        log_info("timing %s on %s (%s) for %g s", pow->algorithm->name, device->id, device->name,
                 options->seconds);
        if (measure(&result, &error, options, device, pow)) {
            report(list, &result, device, pow->algorithm);
            ok &= result.invalid == 0;
        } else {
            log_error("%s: %s", device->id, error.text);
            ok = false;
        }
    }
    return ok;
}

enum exit_code cmd_bench(const struct options *options)
{
    json_t *list = options->json ? json_array() : NULL;
    enum exit_code code = EXIT_DONE;
    for (size_t i = 0; i < (options->algo ? 1 : COUNT_OF(usual)); i++) {
        struct block_pow pow;
        struct error error;
        if (!block_pow_parse(&pow, &error, options->algo ? options->algo->name : usual[i],
                             options->algo || i > 0 ? options->pers : NULL)) {
            log_error("%s", error.text);
            json_decref(list);
            return EXIT_USAGE;
        }
        if (!bench_algorithm(list, options, &pow))
            code = EXIT_NO_DEVICE;
    }
    if (list)
        print_json(list);
    return code;
}
