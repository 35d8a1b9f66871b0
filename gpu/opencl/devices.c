/* Finds the OpenCL devices of all platforms and describes them. */
#include "gpu/opencl/opencl.h"

#include <pthread.h>
#include <stdio.h>
#include <string.h>

enum {
    PLATFORMS_MAX = 16,

    /* Queries of extensions, which older headers lack. */
    QUERY_PCI_KHR = 0x410f,
    QUERY_MAJOR_NVIDIA = 0x4000,
    QUERY_MINOR_NVIDIA = 0x4001,
    QUERY_PCI_BUS_NVIDIA = 0x4008,
    QUERY_PCI_SLOT_NVIDIA = 0x4009,
    QUERY_PCI_DOMAIN_NVIDIA = 0x400a,
    QUERY_TOPOLOGY_AMD = 0x4037,
};

/* Found once, so that an index names the same device for the life of the process. */
static cl_device_id devices[GPU_DEVICES_MAX];
static unsigned device_count;
static cl_uint platform_count;

/* Leaves the variable as it is if the device does not know the query. */
#define QUERY(device, what, variable)                                                              \
    (clGetDeviceInfo(device, what, sizeof(variable), &(variable), NULL) == CL_SUCCESS)

/* A simulator claims to be of every type. */
static bool is_gpu(cl_device_id device)
{
    cl_device_type type = 0;
    return QUERY(device, CL_DEVICE_TYPE, type) && (type & CL_DEVICE_TYPE_GPU) &&
           !(type & CL_DEVICE_TYPE_CPU);
}

static void add_devices(cl_platform_id platform, bool gpus)
{
    cl_device_id found[GPU_DEVICES_MAX];
    cl_uint count;
    if (clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, GPU_DEVICES_MAX, found, &count) != CL_SUCCESS)
        return;
    for (cl_uint i = 0; i < count && i < GPU_DEVICES_MAX && device_count < GPU_DEVICES_MAX; i++)
        if (is_gpu(found[i]) == gpus)
            devices[device_count++] = found[i];
}

/* GPUs come first, so that opencl:0 is one whichever order the loader gives the platforms. */
static void find_devices(void)
{
    cl_platform_id platforms[PLATFORMS_MAX];
    if (clGetPlatformIDs(PLATFORMS_MAX, platforms, &platform_count) != CL_SUCCESS)
        platform_count = 0;
    for (int pass = 0; pass < 2; pass++)
        for (cl_uint i = 0; i < platform_count && i < PLATFORMS_MAX; i++)
            add_devices(platforms[i], pass == 0);
}

static unsigned count_devices(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, find_devices);
    return device_count;
}

static bool has_extension(cl_device_id device, const char *name)
{
    char extensions[16384] = "";
    return QUERY(device, CL_DEVICE_EXTENSIONS, extensions) && strstr(extensions, name);
}

unsigned opencl_nvidia_architecture(cl_device_id device)
{
    cl_uint major = 0, minor = 0;
    bool is_nvidia = has_extension(device, "cl_nv_device_attribute_query") &&
                     QUERY(device, QUERY_MAJOR_NVIDIA, major) &&
                     QUERY(device, QUERY_MINOR_NVIDIA, minor);
    return is_nvidia ? 10 * major + minor : 0;
}

/* As cl_khr_pci_bus_info gives it. */
struct pci {
    cl_uint domain, bus, device, function;
};

static bool find_pci(struct pci *pci, cl_device_id device)
{
    if (has_extension(device, "cl_khr_pci_bus_info"))
        return QUERY(device, QUERY_PCI_KHR, *pci);

    cl_uint slot;
    if (opencl_nvidia_architecture(device) && QUERY(device, QUERY_PCI_SLOT_NVIDIA, slot)) {
        *pci = (struct pci){.device = slot >> 3, .function = slot & 7};
        (void)QUERY(device, QUERY_PCI_DOMAIN_NVIDIA, pci->domain); /* old drivers lack it */
        return QUERY(device, QUERY_PCI_BUS_NVIDIA, pci->bus);
    }

    struct {
        cl_uint type;
        cl_uchar unused[17], bus, device, function;
    } amd;
    if (!has_extension(device, "cl_amd_device_attribute_query") ||
        !QUERY(device, QUERY_TOPOLOGY_AMD, amd))
        return false;
    *pci = (struct pci){0, amd.bus, amd.device, amd.function};
    return true;
}

static struct gpu_device describe(unsigned index)
{
    cl_device_id device = devices[index];
    struct gpu_device out = {.api = GPU_OPENCL, .index = index, .is_default = is_gpu(device)};
    char name[1024] = "";
    (void)QUERY(device, CL_DEVICE_NAME, name);
    (void)QUERY(device, CL_DEVICE_GLOBAL_MEM_SIZE, out.memory_bytes);
    snprintf(out.name, sizeof out.name, "%.*s", (int)sizeof out.name - 1, name);
    snprintf(out.id, sizeof out.id, "opencl:%hhu", (unsigned char)index);
    struct pci pci;
    if (find_pci(&pci, device))
        snprintf(out.pci, sizeof out.pci, GPU_PCI_FORMAT, pci.domain, pci.bus, pci.device,
                 pci.function);
    return out;
}

void opencl_list(struct gpu_inventory *inventory, struct error *why_none)
{
    unsigned count = count_devices();
    for (unsigned i = 0; i < count && inventory->count < GPU_DEVICES_MAX - 1; i++)
        inventory->devices[inventory->count++] = describe(i);
    if (count == 0)
        error_format(why_none, platform_count ? "no OpenCL platform has a device"
                                              : "no OpenCL driver is installed");
}

cl_device_id opencl_device(struct gpu_context *context, unsigned index)
{
    if (index >= count_devices()) {
        gpu_context_fail(context, "there is no device opencl:%u", index);
        return NULL;
    }
    cl_device_id device = devices[index];
    size_t max_threads = 0;
    cl_ulong shared_bytes = 0;
    if (!QUERY(device, CL_DEVICE_MAX_COMPUTE_UNITS, context->units) ||
        !QUERY(device, CL_DEVICE_MAX_WORK_GROUP_SIZE, max_threads) ||
        !QUERY(device, CL_DEVICE_LOCAL_MEM_SIZE, shared_bytes) ||
        !QUERY(device, CL_DEVICE_GLOBAL_MEM_SIZE, context->free_bytes) ||
        !QUERY(device, CL_DEVICE_MAX_MEM_ALLOC_SIZE, context->max_allocation)) {
        gpu_context_fail(context, "clGetDeviceInfo: the device does not give its limits");
        return NULL;
    }
    context->max_threads = (unsigned)max_threads;
    context->shared_bytes = shared_bytes;
    context->is_gpu = is_gpu(device);
    return device;
}
