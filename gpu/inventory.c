/* The list of devices, and the choice of those that mine by default. */
#include "gpu/backend.h"

#include <stdio.h>
#include <string.h>

#define SET_NOTE(device, ...) snprintf((device)->note, sizeof(device)->note, __VA_ARGS__)

void gpu_inventory_add(struct gpu_inventory *inventory, const struct gpu_device *device)
{
    if (device->note[0]) {
        if (inventory->unusable_count < GPU_DEVICES_MAX)
            inventory->unusable[inventory->unusable_count++] = *device;
    } else if (inventory->count < GPU_DEVICES_MAX - 1) {
        inventory->devices[inventory->count++] = *device;
    }
}

static bool has_same_address(const struct gpu_device *a, const struct gpu_device *b)
{
    return a->pci[0] && strcmp(a->pci, b->pci) == 0;
}

/* One driver never lists a card twice. Between two, only the address can tell cards apart. */
static bool may_be_same_card(const struct gpu_device *a, const struct gpu_device *b)
{
    if (a->pci[0] && b->pci[0])
        return has_same_address(a, b);
    return a->vendor == b->vendor && (a->api != b->api || a->platform != b->platform);
}

static void make_default_unless_taken(struct gpu_inventory *inventory, struct gpu_device *device)
{
    for (size_t i = 0; i < inventory->count; i++) {
        const struct gpu_device *taken = &inventory->devices[i];
        if (!taken->is_default)
            continue;
        if (has_same_address(taken, device))
            return;
        if (may_be_same_card(taken, device)) {
            SET_NOTE(device,
                     "left out, as it has no PCI address and may be the same card as %.15s; "
                     "--devices can name it",
                     taken->id);
            return;
        }
        if (device->is_integrated && !taken->is_integrated) {
            SET_NOTE(device, "left out, as an integrated GPU is slow and uses the machine's own "
                             "memory; --devices can name it");
            return;
        }
    }
    device->is_default = true;
}

/* Lower ranks are considered first. Within a rank CUDA, the faster API, is listed first. */
static unsigned rank(const struct gpu_device *device)
{
    return 2U * device->is_integrated + !device->pci[0];
}

static void choose_defaults(struct gpu_inventory *inventory)
{
    for (unsigned next = 0; next < 4; next++)
        for (size_t i = 0; i < inventory->count; i++)
            if (inventory->devices[i].is_gpu && rank(&inventory->devices[i]) == next)
                make_default_unless_taken(inventory, &inventory->devices[i]);
}

/* A card that CUDA lists as unusable has its reason there. This is for a driver that lists none. */
static void explain_opencl(const struct gpu_inventory *inventory, struct gpu_device *device)
{
    if (!device->is_default || device->api != GPU_OPENCL || device->vendor != GPU_VENDOR_NVIDIA)
        return;
    for (size_t i = 0; i < inventory->unusable_count; i++)
        if (has_same_address(&inventory->unusable[i], device))
            return;
    SET_NOTE(device, "mines by OpenCL, which is slower than CUDA: %.200s",
             inventory->no_cuda.text[0] ? inventory->no_cuda.text : "CUDA does not list the card");
}

void gpu_list(struct gpu_inventory *inventory)
{
    *inventory = (struct gpu_inventory){0};
    gpu_cuda.list(inventory, &inventory->no_cuda);
    gpu_opencl.list(inventory, &inventory->no_opencl);
    choose_defaults(inventory);

    struct gpu_device cpu = gpu_cpu();
    for (size_t i = 0; i < inventory->count; i++) {
        explain_opencl(inventory, &inventory->devices[i]);
        cpu.is_default &= !inventory->devices[i].is_default;
    }
    inventory->devices[inventory->count++] = cpu;
}
