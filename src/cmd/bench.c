#include "src/cmd/cmd.h"
#include "src/device/measure.h"
#include "src/device/select.h"
#include "src/device/selftest.h"
#include "src/util/format.h"
#include "src/util/log.h"
#include "src/util/print.h"

#include <math.h>
#include <string.h>

/* Without --algo: what main networks are mined with. */
static const char *const usual[] = {"myr-gr", "equihash144_5", "equihash192_7", "equihash200_9"};

static const char *const apis[] = {[GPU_CUDA] = "CUDA", [GPU_OPENCL] = "OpenCL", [GPU_CPU] = "CPU"};

/* One algorithm on one device. */
struct row {
    struct gpu_device device;
    const struct block_algorithm *algorithm;
    struct gpu_shape shape;
    struct measurement measured;
    double watts, joules_per_result; /* 0 if unknown */
};

struct rows {
    struct row items[COUNT_OF(usual) * GPU_DEVICES_MAX];
    size_t count;
};

static bool run_row(struct row *row, struct error *error, const struct options *options,
                    const struct block_pow *pow)
{
    struct search search;
    struct measurement *measured = &row->measured;
    if (!search_open(&search, error, &row->device, pow, options))
        return false;
    row->shape = gpu_shape(search.gpu);
    bool ok = selftest_run(&search, error) &&
              measure_search(&search, measured, error, row->device.pci, options->seconds);
    search_close(&search);
    double results = row->algorithm->solution_size ? measured->valid : measured->attempts;
    if (ok && results > 0) {
        row->watts = measured->joules / measured->seconds;
        row->joules_per_result = measured->joules / results;
    }
    return ok;
}

static json_t *json_if_known(double value)
{
    return value > 0 ? json_real(value) : json_null();
}

static json_t *row_json(const struct row *row)
{
    const struct gpu_device *device = &row->device;
    const struct measurement *measured = &row->measured;
    return json_pack(
        "{s:s, s:s, s:o, s:s, s:o, s:s, s:f, s:f, s:f, s:I, s:I, s:o, s:o}", "algorithm",
        row->algorithm->name, "device", device->id, "name", print_text(device->name), "api",
        apis[device->api], "driver", print_text(device->driver), "variant", row->shape.variant,
        "seconds", measured->seconds, "attempts_per_second", measured->attempts / measured->seconds,
        "solutions_per_second", measured->valid / measured->seconds, "invalid",
        (json_int_t)measured->invalid, "memory_bytes", (json_int_t)row->shape.memory_bytes, "watts",
        json_if_known(row->watts), "joules_per_result", json_if_known(row->joules_per_result));
}

static void print_row(const struct row *row)
{
    const struct measurement *measured = &row->measured;
    bool is_equihash = row->algorithm->family == BLOCK_EQUIHASH;
    char solutions[48] = "";
    char energy[64] = "";
    if (is_equihash)
        snprintf(solutions, sizeof solutions, "%s, ",
                 format_si(measured->valid / measured->seconds, "Sol/s").text);
    if (row->watts > 0)
        snprintf(energy, sizeof energy, ", %.0f W, %.3g J a %s", row->watts, row->joules_per_result,
                 is_equihash ? "solution" : "hash");
    print_line(
        "%-14s %-9s %s, %s%llu invalid, %.0f MiB%s%s%s", row->algorithm->name, row->device.id,
        format_si(measured->attempts / measured->seconds, is_equihash ? "nonces/s" : "H/s").text,
        solutions, (unsigned long long)measured->invalid,
        ceil((double)row->shape.memory_bytes / (1 << 20)), energy,
        row->shape.variant[0] ? "; variant " : "", row->shape.variant);
}

static bool is_same_device(const struct row *a, const struct row *b)
{
    return strcmp(a->device.id, b->device.id) == 0;
}

/* Each device, with its rows below it. */
static void print_report(const struct rows *rows, double seconds)
{
    const struct row *end = rows->items + rows->count;
    print_line("adit %s bench, %g s each, verified results only", ADIT_VERSION, seconds);
    for (const struct row *row = rows->items; row < end; row++) {
        const struct row *first = rows->items;
        while (!is_same_device(first, row))
            first++;
        if (first != row)
            continue;
        const struct gpu_device *device = &row->device;
        print_line("%s", "");
        print_line("%s: %s, %.1f GiB, %s%s%s", device->id, device->name,
                   (double)device->memory_bytes / (1 << 30), apis[device->api],
                   device->driver[0] ? ", driver " : "", device->driver);
        for (const struct row *each = row; each < end; each++)
            if (is_same_device(each, row))
                print_row(each);
    }
}

/* One device after another, so that two APIs on one card do not share it. */
static bool bench_algorithm(struct rows *rows, const struct options *options,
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
        struct row *row = &rows->items[rows->count];
        *row = (struct row){.device = *device, .algorithm = pow->algorithm};
        log_info("timing %s on %s (%s) for %g s", pow->algorithm->name, device->id, device->name,
                 options->seconds);
        if (run_row(row, &error, options, pow)) {
            rows->count++;
            ok &= row->measured.invalid == 0;
        } else {
            log_error("%s: %s", device->id, error.text);
            ok = false;
        }
    }
    return ok;
}

enum exit_code cmd_bench(const struct options *options)
{
    static struct rows rows;
    enum exit_code code = EXIT_DONE;
    for (size_t i = 0; i < (options->algo ? 1 : COUNT_OF(usual)); i++) {
        struct block_pow pow;
        struct error error;
        if (!block_pow_parse(&pow, &error, options->algo ? options->algo->name : usual[i],
                             options->algo || i > 0 ? options->pers : NULL)) {
            log_error("%s", error.text);
            return EXIT_USAGE;
        }
        if (!bench_algorithm(&rows, options, &pow))
            code = EXIT_NO_DEVICE;
    }
    if (options->json) {
        json_t *list = json_array();
        for (size_t i = 0; i < rows.count; i++)
            json_array_append_new(list, row_json(&rows.items[i]));
        print_json(list);
    } else if (rows.count > 0) {
        print_report(&rows, options->seconds);
    }
    return code;
}
