#include "gpu/gpu.h"
#include "src/cmd/cmd.h"
#include "src/util/log.h"
#include "src/util/print.h"

/* Adds the device to `list`, or prints it if that is NULL. */
static void show(json_t *list, const struct gpu_device *device, bool is_usable)
{
    if (list) {
        json_array_append_new(
            list, json_pack("{s:s, s:o, s:s, s:I, s:b, s:b, s:b, s:o, s:o}", "id", device->id,
                            "name", print_text(device->name), "pci", device->pci, "memory_bytes",
                            (json_int_t)device->memory_bytes, "default", device->is_default,
                            "usable", is_usable, "gpu", device->is_gpu, "driver",
                            print_text(device->driver), "note", print_text(device->note)));
        return;
    }
    print_line("%-9s %s, %.1f GiB%s%s%s%s%s%s", device->id, device->name,
               (double)device->memory_bytes / (1 << 30), device->pci[0] ? ", PCI " : "",
               device->pci, device->driver[0] ? ", driver " : "", device->driver,
               device->is_default ? " (default)" : "", is_usable ? "" : " (unusable)");
    if (device->note[0])
        print_line("%-9s %s", "", device->note);
}

enum exit_code cmd_devices(const struct options *options)
{
    struct gpu_inventory inventory;
    gpu_list(&inventory);
    json_t *list = options->json ? json_array() : NULL;
    for (size_t i = 0; i < inventory.unusable_count; i++)
        show(list, &inventory.unusable[i], false);
    for (size_t i = 0; i < inventory.count; i++)
        show(list, &inventory.devices[i], true);
    if (list)
        print_json(list);
    if (inventory.no_cuda.text[0])
        log_info("no CUDA device: %s", inventory.no_cuda.text);
    if (inventory.no_opencl.text[0])
        log_info("no OpenCL device: %s", inventory.no_opencl.text);
    return EXIT_DONE;
}
